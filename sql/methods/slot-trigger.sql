-- A row trigger on counters spread over 64 slots, chosen by backend, so that writers seldom wait for each other.
\ir parts/variables.sql

-- name: about
-- kind: exact

-- name: set-up
\ir ../strategies/sharded.sql
\ir parts/on-truncate.sql

-- A move locks its two counters in the order of their keys, so that two backends on one slot cannot deadlock.
CREATE FUNCTION :schema.count_row() RETURNS trigger LANGUAGE plpgsql SET search_path = :schema, pg_temp AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        INSERT INTO counter_shards AS shard (video_id, shard_id, views)
        VALUES (least(OLD.video_id, NEW.video_id), pg_backend_pid() % 64, sign(OLD.video_id - NEW.video_id)),
               (greatest(OLD.video_id, NEW.video_id), pg_backend_pid() % 64, sign(NEW.video_id - OLD.video_id))
        ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
    ELSE
        INSERT INTO counter_shards AS shard (video_id, shard_id, views)
        VALUES (coalesce(NEW.video_id, OLD.video_id), pg_backend_pid() % 64, CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END)
        ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
    END IF;
    RETURN NULL;
END $$;

BEGIN ISOLATION LEVEL READ COMMITTED;
\ir parts/row-triggers.sql
\ir parts/slots-first-count.sql
COMMIT;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.counter_shards;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
