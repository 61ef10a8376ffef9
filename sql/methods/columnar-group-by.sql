-- A count for each viewer, on a distributed columnar table, added up.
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
SELECT coalesce(sum(views), 0) AS count FROM (SELECT viewer_id, count(*) AS views FROM :table GROUP BY viewer_id) AS by_viewer;
