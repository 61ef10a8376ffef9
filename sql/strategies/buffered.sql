-- The application merges views in memory, and flushes them by size or age. Each producer numbers its flushes from 1,
-- and resends one unchanged until it is acknowledged, before it sends the next. A flush then counts exactly once,
-- for one row of state a producer. A producer that restarts takes a new id, and loses what it had not flushed.
--
--   psql -v schema=counters -f buffered.sql -c 'EXECUTE flush_views(1, 1, ARRAY[7, 8], ARRAY[500, 20])' \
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

CREATE TABLE IF NOT EXISTS :"schema".producers (
    producer   integer PRIMARY KEY,
    last_flush bigint NOT NULL
);

-- True for a producer's next flush, and false for one that it has sent before. Skipping a number is an error: if it
-- were accepted, the late flush would pass for a resend. The row is written either way, because a commit that has
-- written nothing does not wait for a synchronous standby.
CREATE OR REPLACE FUNCTION :"schema".accept_flush(sender integer, flush bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
DECLARE
    stored bigint;
BEGIN
    INSERT INTO producers AS known VALUES (sender, 0)
    ON CONFLICT (producer) DO UPDATE SET last_flush = known.last_flush RETURNING last_flush INTO stored;
    IF flush <= stored THEN
        RETURN false;
    ELSIF flush > stored + 1 THEN
        RAISE 'producer % sent flush %, and its last stored flush is %', sender, flush, stored
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;
    UPDATE producers SET last_flush = flush WHERE producer = sender;
    RETURN true;
END $$;

-- name: totals
CREATE OR REPLACE VIEW :"schema".view_counts AS SELECT video_id, views FROM :"schema".video_counters;

-- name: write
-- (producer, flush, videos, views), with each video once. Locking in the order of the keys keeps two flushes from
-- deadlocking.
PREPARE flush_views(integer, bigint, bigint[], bigint[]) AS
INSERT INTO :"schema".video_counters AS counter (video_id, views)
SELECT video_id, views FROM unnest($3, $4) AS batch (video_id, views)
WHERE (SELECT :"schema".accept_flush($1, $2)) ORDER BY video_id
ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views;

-- name: read
PREPARE read_views(bigint) AS
SELECT coalesce((SELECT views FROM :"schema".video_counters WHERE video_id = $1), 0) AS views;
