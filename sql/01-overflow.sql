-- Lab, step 1: an integer counter reaches its limit. Running this again starts the lab afresh.
\set ON_ERROR_STOP on

-- The lab marks its tables, and never touches another of the same name.
DO $$ BEGIN
    IF obj_description(to_regclass('video_counters'), 'pg_class') = 'Stampede lab' THEN DROP TABLE video_counters; END IF;
END $$;

-- name: create
CREATE TABLE video_counters (
    video_id bigint PRIMARY KEY,
    title    text    NOT NULL,
    views    integer NOT NULL
);
COMMENT ON TABLE video_counters IS 'Stampede lab';
INSERT INTO video_counters VALUES (1, 'A very popular video', 2147483646) RETURNING views;

-- name: last_view
\echo 'One more view fits:'
UPDATE video_counters SET views = views + 1 WHERE video_id = 1 RETURNING views;

-- name: overflow
\echo 'The next one must fail:'
\set ON_ERROR_STOP off
UPDATE video_counters SET views = views + 1 WHERE video_id = 1 RETURNING views;
\set ON_ERROR_STOP on

-- name: read
\echo 'SQLSTATE' :LAST_ERROR_SQLSTATE 'left the counter as it was:'
SELECT views FROM video_counters WHERE video_id = 1;
