-- The planner's estimate for any filter, read from EXPLAIN.
\ir parts/variables.sql

-- name: about
-- kind: estimate
-- counts: filtered
-- read-only: yes

-- name: skip
\ir parts/analysed.sql
WITH RECURSIVE tree(oid) AS (
    SELECT :'table'::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
SELECT 'the table is empty, and the planner never estimates fewer than one row'
FROM tree JOIN pg_class USING (oid)
HAVING bool_and(relkind NOT IN ('v', 'f') AND pg_relation_size(oid) = 0);

-- name: set-up
ANALYZE :table;

-- name: read
\ir parts/explain-read.sql
