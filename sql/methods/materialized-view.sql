-- A materialized view, refreshed concurrently: no cost in the write itself, and a whole scan for each refresh.
\ir parts/variables.sql

-- name: about
-- kind: lagging
-- every: 1s

-- name: set-up
CREATE MATERIALIZED VIEW :schema.view_counts AS SELECT video_id, count(*) AS views FROM :table GROUP BY video_id;
-- CONCURRENTLY, which lets reads go on, needs a unique index.
CREATE UNIQUE INDEX ON :schema.view_counts (video_id);

-- name: upkeep
REFRESH MATERIALIZED VIEW CONCURRENTLY :schema.view_counts;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.view_counts;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
