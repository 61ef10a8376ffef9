-- How a run fills hot-row's empty table with many videos. Building the index afterwards takes a third of the time.

-- name: drop_key
ALTER TABLE :"schema".video_counters DROP CONSTRAINT video_counters_pkey;

-- name: fill
PREPARE fill_videos(bigint[]) AS
INSERT INTO :"schema".video_counters (video_id) SELECT unnest($1);

-- name: add_key
ALTER TABLE :"schema".video_counters ADD CONSTRAINT video_counters_pkey PRIMARY KEY (video_id);
