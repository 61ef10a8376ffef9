CREATE TRIGGER count_truncate AFTER TRUNCATE ON :table EXECUTE FUNCTION :schema.on_truncate('TRUNCATE counter_shards');
INSERT INTO :schema.counter_shards (video_id, shard_id, views) SELECT video_id, 0, count(*) FROM :table GROUP BY video_id;
