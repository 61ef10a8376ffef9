-- count(*) on a columnar table, which reads no column's values.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- writes: inserts
-- needs: citus_columnar
-- install: Citus (14 or later for PostgreSQL 18)

-- name: convert
\ir parts/columnar-convert.sql

-- name: read
SELECT count(*) FROM :table;
