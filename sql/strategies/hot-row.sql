-- One row a counter. The simplest design and the cheapest to read. A counter takes one write at a time, and its
-- lock is held until the commit. Do not resend a write whose reply was lost: it may have counted.
--
--   psql -v schema=counters -f hot-row.sql -c 'EXECUTE add_videos(ARRAY[7])' -c 'EXECUTE add_views(7, 1)' \
--        -c 'EXECUTE read_views(7)'
\if :{?schema}
\else
\set schema counters
\endif
CREATE SCHEMA IF NOT EXISTS :"schema";

-- name: schema
CREATE TABLE IF NOT EXISTS :"schema".video_counters (
    video_id bigint PRIMARY KEY,
    views    bigint NOT NULL DEFAULT 0
);

-- name: totals
CREATE OR REPLACE VIEW :"schema".view_counts AS SELECT video_id, views FROM :"schema".video_counters;

-- name: add_videos
PREPARE add_videos(bigint[]) AS
INSERT INTO :"schema".video_counters (video_id) SELECT unnest($1) ON CONFLICT DO NOTHING;

-- name: write
-- (video, views). It updates no row for a video that was not added, so check the row count.
PREPARE add_views(bigint, bigint) AS
UPDATE :"schema".video_counters SET views = views + $2 WHERE video_id = $1;

-- name: write_batch
-- (videos, views), with each video once. Locking in the order of the keys keeps two batches from deadlocking.
PREPARE add_batch(bigint[], bigint[]) AS
INSERT INTO :"schema".video_counters AS counter (video_id, views)
SELECT video_id, views FROM unnest($1, $2) AS batch (video_id, views) ORDER BY video_id
ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views;

-- name: read
PREPARE read_views(bigint) AS
SELECT coalesce((SELECT views FROM :"schema".video_counters WHERE video_id = $1), 0) AS views;
