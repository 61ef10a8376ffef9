-- A statement trigger with transition tables on the same slots: one write for each video, however many rows change.
\ir parts/variables.sql

-- name: about
-- kind: exact

-- name: set-up
\ir parts/slots.sql

SELECT :schema.create_trigger_function('count_inserts', $$
    INSERT INTO @schema@.counter_shards AS shard
    SELECT video_id, @schema@.free_slot(), count(*) FROM added GROUP BY video_id
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
$$);
SELECT :schema.create_trigger_function('count_deletes', $$
    INSERT INTO @schema@.counter_shards AS shard
    SELECT video_id, @schema@.free_slot(), -count(*) FROM removed GROUP BY video_id
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
$$);
SELECT :schema.create_trigger_function('count_moves', $$
    INSERT INTO @schema@.counter_shards AS shard
    SELECT video_id, @schema@.free_slot(), sum(views)
    FROM (SELECT video_id, 1 AS views FROM added UNION ALL SELECT video_id, -1 FROM removed) AS change
    GROUP BY video_id HAVING sum(views) <> 0
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
$$);

-- The lock keeps any row from being seen by both the triggers and the first count, or by neither.
BEGIN ISOLATION LEVEL READ COMMITTED;
LOCK TABLE :table IN SHARE ROW EXCLUSIVE MODE;
CREATE TRIGGER count_inserts AFTER INSERT ON :table REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION :schema.count_inserts();
CREATE TRIGGER count_deletes AFTER DELETE ON :table REFERENCING OLD TABLE AS removed
    EXECUTE FUNCTION :schema.count_deletes();
CREATE TRIGGER count_moves AFTER UPDATE ON :table REFERENCING OLD TABLE AS removed NEW TABLE AS added
    EXECUTE FUNCTION :schema.count_moves();
\ir parts/slots-first-count.sql
COMMIT;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.counter_shards;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
