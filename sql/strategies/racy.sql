-- How not to count: read, add in the application, write back. Two writers read the same value, and one of their
-- views is lost without an error. The cure is to add in SQL, as hot-row.sql does.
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

-- name: read
PREPARE read_views(bigint) AS
SELECT coalesce((SELECT views FROM :"schema".video_counters WHERE video_id = $1), 0) AS views;

-- name: write
-- (video, its new total)
PREPARE set_views(bigint, bigint) AS
INSERT INTO :"schema".video_counters (video_id, views) VALUES ($1, $2)
ON CONFLICT (video_id) DO UPDATE SET views = excluded.views;
