-- A row trigger on counters spread over slots, so that writers do not wait for each other.
\ir parts/variables.sql

-- name: about
-- kind: exact

-- name: set-up
\ir parts/slots.sql

SELECT :schema.create_trigger_function('count_insert', $$
    INSERT INTO @schema@.counter_shards AS shard VALUES (NEW.video_id, @schema@.free_slot(), 1)
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + 1;
$$);
SELECT :schema.create_trigger_function('count_delete', $$
    INSERT INTO @schema@.counter_shards AS shard VALUES (OLD.video_id, @schema@.free_slot(), -1)
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views - 1;
$$);
SELECT :schema.create_trigger_function('count_move', $$
    INSERT INTO @schema@.counter_shards AS shard
    VALUES (OLD.video_id, @schema@.free_slot(), -1), (NEW.video_id, @schema@.free_slot(), 1)
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
$$);

BEGIN ISOLATION LEVEL READ COMMITTED;
\ir parts/lean-triggers.sql
\ir parts/slots-first-count.sql
COMMIT;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.counter_shards;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
