-- A statement trigger with transition tables on the same slots: one write for each video, however many rows change.
\ir parts/variables.sql

-- name: about
-- kind: exact

-- name: set-up
\ir ../strategies/sharded.sql
\ir parts/on-truncate.sql

CREATE FUNCTION :schema.count_rows() RETURNS trigger LANGUAGE plpgsql SET search_path = :schema, pg_temp AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        INSERT INTO counter_shards AS shard (video_id, shard_id, views)
        SELECT video_id, pg_backend_pid() % 64, sum(views)
        FROM (SELECT video_id, 1 AS views FROM after_update UNION ALL SELECT video_id, -1 FROM before_update) AS change
        GROUP BY video_id HAVING sum(views) <> 0 ORDER BY video_id
        ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
    ELSE
        INSERT INTO counter_shards AS shard (video_id, shard_id, views)
        SELECT video_id, pg_backend_pid() % 64, count(*) * CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END
        FROM changed GROUP BY video_id ORDER BY video_id
        ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
    END IF;
    RETURN NULL;
END $$;

-- The lock keeps any row from being seen by both the triggers and the first count, or by neither.
BEGIN ISOLATION LEVEL READ COMMITTED;
LOCK TABLE :table IN SHARE ROW EXCLUSIVE MODE;
CREATE TRIGGER count_inserts AFTER INSERT ON :table REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION :schema.count_rows();
CREATE TRIGGER count_deletes AFTER DELETE ON :table REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION :schema.count_rows();
CREATE TRIGGER count_moves AFTER UPDATE ON :table REFERENCING OLD TABLE AS before_update NEW TABLE AS after_update
    EXECUTE FUNCTION :schema.count_rows();
\ir parts/slots-first-count.sql
COMMIT;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.counter_shards;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
