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

-- name: skip-with-table
-- VACUUM and CREATE INDEX record a table's size, but nothing by which to judge a filter.
WITH RECURSIVE tree(oid) AS (
    SELECT :'table'::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
SELECT format('%s has no statistics of its columns yet; run ANALYZE %s', oid::regclass, :'table')
FROM tree JOIN pg_class USING (oid)
WHERE :'where' <> 'true' AND relkind IN ('r', 'm') AND reltuples > 0
  AND has_table_privilege(oid, 'SELECT') AND NOT row_security_active(oid)
  AND NOT EXISTS (SELECT FROM pg_stats
                  WHERE tablename = relname AND quote_ident(schemaname) = relnamespace::regnamespace::text)
LIMIT 1;

-- name: set-up
ANALYZE :table;

-- name: read
\ir parts/explain-read.sql
