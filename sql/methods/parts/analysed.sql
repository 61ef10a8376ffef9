-- Without statistics the planner guesses from the table's size, and takes an empty table for ten pages.
WITH RECURSIVE tree(oid) AS (
    SELECT :'table'::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
SELECT format('%s has no statistics yet; run ANALYZE %s', oid::regclass, :'table')
FROM tree JOIN pg_class USING (oid)
WHERE relkind IN ('r', 'm') AND pg_relation_size(oid) > 0 AND (reltuples < 0 OR relpages = 0)
LIMIT 1;
