-- The estimate is the top node's "Plan Rows".
EXPLAIN (BUFFERS, FORMAT JSON) SELECT 1 FROM :table WHERE (:where);
