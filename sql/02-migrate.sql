-- Lab, step 2: widen the counter to bigint.
\set ON_ERROR_STOP on

DO $$ BEGIN
    IF obj_description(to_regclass('video_counters'), 'pg_class') IS DISTINCT FROM 'Stampede lab' THEN
        RAISE 'the lab''s video_counters is not here' USING HINT = 'Run 01-overflow.sql first.';
    END IF;
END $$;
-- Back to the limit, in case this step has run before.
UPDATE video_counters SET views = 2147483647 WHERE video_id = 1;

-- name: widen
-- This rewrites the table under an ACCESS EXCLUSIVE lock: an instant for one row, an outage for a billion.
-- `stampede widen` measures it beside the online way.
ALTER TABLE video_counters ALTER COLUMN views TYPE bigint;

-- name: next_view
\echo 'The view that failed now fits:'
UPDATE video_counters SET views = views + 1 WHERE video_id = 1 RETURNING views;
