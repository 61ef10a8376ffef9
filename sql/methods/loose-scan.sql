-- A loose index scan: one descent of an index for each distinct value, however many rows hold it.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- counts: distinct
-- read-only: yes

-- name: set-up
CREATE INDEX ON :table (:column);

-- name: skip-with-table
-- Without such an index, each step would read the whole table.
SELECT format('it needs a B-tree index that starts with %s', :'column')
WHERE NOT EXISTS (
    SELECT FROM pg_index
    JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
    JOIN pg_opclass ON pg_opclass.oid = indclass[0]
    JOIN pg_am ON pg_am.oid = opcmethod
    WHERE indrelid = :'table'::regclass AND quote_ident(attname) = :'column' AND amname = 'btree' AND opcdefault
      AND indcollation[0] = attcollation AND indisvalid AND indpred IS NULL);

-- name: read
WITH RECURSIVE loose_scan(value) AS (
    (SELECT :column FROM :table WHERE :column IS NOT NULL AND (:where) ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT :column FROM :table WHERE :column > loose_scan.value AND (:where) ORDER BY 1 LIMIT 1)
    FROM loose_scan WHERE value IS NOT NULL)
SELECT count(value) FROM loose_scan;
