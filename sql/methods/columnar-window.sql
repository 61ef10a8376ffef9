-- The last row number of each viewer, by a window on a distributed columnar table, added up.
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
SELECT coalesce(sum(views), 0) AS count
FROM (SELECT viewer_id, max(place) AS views
      FROM (SELECT viewer_id, row_number() OVER (PARTITION BY viewer_id ORDER BY id) AS place FROM :table) AS numbered
      GROUP BY viewer_id) AS by_viewer;
