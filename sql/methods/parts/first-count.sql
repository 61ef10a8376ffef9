INSERT INTO :schema.video_counters (video_id, views) SELECT video_id, count(*) FROM :table GROUP BY video_id;
