-- A trigger appends each change to a queue, which one task folds into the totals in batches.
\ir parts/variables.sql

-- name: about
-- kind: lagging
-- every: 100ms

-- name: set-up
\ir parts/queue-trigger.sql

-- name: upkeep
EXECUTE fold_queue;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.video_counters;

-- name: by-video
SELECT video_id, views FROM :schema.video_counters;
