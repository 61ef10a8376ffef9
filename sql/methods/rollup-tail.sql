-- A roll-up plus its live tail: the folded totals and the changes still queued, read in one snapshot.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- every: 100ms

-- name: set-up
\ir parts/queue-trigger.sql

-- name: upkeep
EXECUTE fold_queue;
-- Every read scans the queue, so it must stay short.
VACUUM :schema.view_queue;

-- name: read
SELECT (SELECT coalesce(sum(views), 0) FROM :schema.video_counters)
     + (SELECT coalesce(sum(views), 0) FROM :schema.view_queue) AS count;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
