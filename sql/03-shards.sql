-- Lab, step 3: spread one counter over 16 rows, so that 16 writers can hold a lock at once.
-- strategies/sharded.sql is the form to take into an application.
\set ON_ERROR_STOP on

DO $$ BEGIN
    IF obj_description(to_regclass('counter_shards'), 'pg_class') = 'Stampede lab' THEN DROP TABLE counter_shards; END IF;
END $$;

CREATE TABLE counter_shards (
    video_id bigint,
    shard_id smallint,
    views    bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (video_id, shard_id)
);
COMMENT ON TABLE counter_shards IS 'Stampede lab';
INSERT INTO counter_shards (video_id, shard_id) SELECT 1, generate_series(0, 15);

-- Draw the shard before the UPDATE. In its WHERE clause, random() would be drawn anew for each row.
DO $$
DECLARE
    shard smallint;
BEGIN
    FOR view_number IN 1..320 LOOP
        shard := floor(random() * 16);
        UPDATE counter_shards SET views = views + 1 WHERE video_id = 1 AND shard_id = shard;
    END LOOP;
END $$;

\echo '320 views, each added to a random shard:'
SELECT shard_id, views FROM counter_shards WHERE video_id = 1 ORDER BY shard_id;

\echo 'The price is that a read adds them up:'
SELECT count(*) AS rows_read, sum(views) AS views FROM counter_shards WHERE video_id = 1;
