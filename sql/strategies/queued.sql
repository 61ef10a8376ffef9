-- Writers append to a queue, and never wait for each other. One task runs `fold_queue` several times a second.
-- `read_views` is exact, and scans the queue; `video_counters` alone is cheap to read, and lags by one fold.
-- Do not resend a write whose reply was lost: it may have counted.
--
--   psql -v schema=counters -f queued.sql -c 'EXECUTE add_views(7, 1)' -c 'EXECUTE fold_queue' \
--        -c 'EXECUTE read_views(7)'
\if :{?schema}
\else
\set schema counters
\endif
CREATE SCHEMA IF NOT EXISTS :"schema";
SELECT to_regclass(format('%I.view_queue', :'schema')) IS NULL AS is_new \gset

-- name: schema
CREATE TABLE IF NOT EXISTS :"schema".video_counters (
    video_id bigint PRIMARY KEY,
    views    bigint NOT NULL DEFAULT 0
);

-- Each row dies young, so vacuum by count, and keep the pages: giving them back takes an exclusive lock.
CREATE TABLE IF NOT EXISTS :"schema".view_queue (
    video_id  bigint      NOT NULL,
    views     bigint      NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);
-- Without a key or this, a publication of all tables would forbid the fold's DELETE.
\if :is_new
ALTER TABLE :"schema".view_queue REPLICA IDENTITY FULL;
\endif

-- name: totals
CREATE OR REPLACE VIEW :"schema".view_counts AS
SELECT video_id, sum(views)::bigint AS views
FROM (SELECT video_id, views FROM :"schema".video_counters
      UNION ALL SELECT video_id, views FROM :"schema".view_queue) AS folded_or_queued
GROUP BY video_id;

-- name: write
-- (video, views)
PREPARE add_views(bigint, bigint) AS
INSERT INTO :"schema".view_queue (video_id, views) VALUES ($1, $2);

-- name: write_batch
-- (videos, views)
PREPARE add_batch(bigint[], bigint[]) AS
INSERT INTO :"schema".view_queue (video_id, views) SELECT * FROM unnest($1, $2);

-- name: fold
-- It deletes exactly what it adds, so a row that commits late is found by a later fold. A remembered highest id
-- would pass over that row. The lag is the age of the oldest row, and NULL for an empty queue.
PREPARE fold_queue AS
WITH taken AS (
    DELETE FROM :"schema".view_queue RETURNING video_id, views, queued_at
), moved AS (
    INSERT INTO :"schema".video_counters AS counter (video_id, views)
    SELECT video_id, sum(views) FROM taken GROUP BY video_id ORDER BY video_id
    ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views RETURNING video_id
)
SELECT (SELECT count(*) FROM moved) AS counters,
       1000 * extract(epoch FROM clock_timestamp() - min(queued_at)) AS lag_ms
FROM taken;

-- name: read
PREPARE read_views(bigint) AS
SELECT coalesce(sum(views), 0)::bigint AS views
FROM (SELECT views FROM :"schema".video_counters WHERE video_id = $1
      UNION ALL SELECT views FROM :"schema".view_queue WHERE video_id = $1) AS folded_or_queued;
