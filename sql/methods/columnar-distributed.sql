-- count(*) on a columnar table that is distributed on Citus, by all its shards at once.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- writes: inserts
-- needs: citus_columnar
-- install: Citus (14 or later for PostgreSQL 18)

-- name: skip
\ir parts/on-citus.sql

-- name: convert
\ir parts/columnar-distribute.sql

-- name: read
SELECT count(*) FROM :table;
