-- Several rows a counter, summed on read. Writers on different shards never wait for each other, so give each
-- connection its own. Do not resend a write whose reply was lost: it may have counted.
--
--   psql -v schema=counters -f sharded.sql -c 'EXECUTE add_views(7, 3, 1)' -c 'EXECUTE read_views(7)'
\if :{?schema}
\else
\set schema counters
\endif
CREATE SCHEMA IF NOT EXISTS :"schema";

-- name: schema
CREATE TABLE IF NOT EXISTS :"schema".counter_shards (
    video_id bigint   NOT NULL,
    shard_id smallint NOT NULL,
    views    bigint   NOT NULL,
    PRIMARY KEY (video_id, shard_id)
);

-- name: totals
CREATE OR REPLACE VIEW :"schema".view_counts AS
SELECT video_id, sum(views)::bigint AS views FROM :"schema".counter_shards GROUP BY video_id;

-- name: write
-- (video, shard, views). An upsert needs no rows made in advance, and always goes through the index, where an
-- UPDATE of a small table is planned as a scan of all its row versions.
PREPARE add_views(bigint, smallint, bigint) AS
INSERT INTO :"schema".counter_shards AS shard (video_id, shard_id, views) VALUES ($1, $2, $3)
ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;

-- name: write_batch
-- (videos, shard, views), with each video once. Locking in the order of the keys keeps two batches from deadlocking.
PREPARE add_batch(bigint[], smallint, bigint[]) AS
INSERT INTO :"schema".counter_shards AS shard (video_id, shard_id, views)
SELECT video_id, $2, views FROM unnest($1, $3) AS batch (video_id, views) ORDER BY video_id
ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;

-- name: read
PREPARE read_views(bigint) AS
SELECT coalesce(sum(views), 0)::bigint AS views FROM :"schema".counter_shards WHERE video_id = $1;
