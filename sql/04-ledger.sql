-- Lab, step 4: count a view once, however often it is sent.
-- strategies/ledger.sql is the form to take into an application.
\set ON_ERROR_STOP on

DO $$ BEGIN
    IF obj_description(to_regclass('video_counters'), 'pg_class') IS DISTINCT FROM 'Stampede lab' THEN
        RAISE 'the lab''s video_counters is not here' USING HINT = 'Run 01-overflow.sql first.';
    END IF;
    IF obj_description(to_regclass('view_events'), 'pg_class') = 'Stampede lab' THEN DROP TABLE view_events; END IF;
END $$;

CREATE TABLE view_events (
    event_id uuid PRIMARY KEY,
    video_id bigint NOT NULL
);
COMMENT ON TABLE view_events IS 'Stampede lab';
INSERT INTO video_counters VALUES (2, 'A video on a bad network', 0) ON CONFLICT (video_id) DO UPDATE SET views = 0;

-- One statement, so one transaction: the counter moves if and only if the insert did.
DO $$ BEGIN
    FOR delivery IN 1..320 LOOP
        WITH fresh AS (
            INSERT INTO view_events VALUES ('00000000-0000-4000-8000-000000000001', 2)
            ON CONFLICT DO NOTHING RETURNING video_id
        )
        UPDATE video_counters SET views = views + 1 WHERE video_id IN (SELECT video_id FROM fresh);
    END LOOP;
END $$;

\echo 'One event, delivered 320 times:'
SELECT (SELECT count(*) FROM view_events) AS events, views FROM video_counters WHERE video_id = 2;
