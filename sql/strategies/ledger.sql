-- A row for each view, and a sharded counter that moves only for a new one, in the same statement. A view's
-- identity is its producer and that producer's number for it. Resend under the same identity until a commit is
-- acknowledged, and the view counts exactly once. A producer that restarts takes a new id.
--
-- A resend still writes the counter, adding 0. A commit that has written nothing does not wait for a synchronous
-- standby, so it would acknowledge a view that a failover could yet lose.
--
--   psql -v schema=counters -f ledger.sql -c 'EXECUTE add_view(1, 1, 7, 0)' -c 'EXECUTE add_view(1, 1, 7, 0)' \
--        -c 'EXECUTE read_views(7)'
\if :{?schema}
\else
\set schema counters
\endif
CREATE SCHEMA IF NOT EXISTS :"schema";

-- name: schema
CREATE TABLE IF NOT EXISTS :"schema".view_events (
    producer    integer     NOT NULL,
    sequence    bigint      NOT NULL,
    video_id    bigint      NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (producer, sequence)
);

CREATE TABLE IF NOT EXISTS :"schema".counter_shards (
    video_id bigint   NOT NULL,
    shard_id smallint NOT NULL,
    views    bigint   NOT NULL,
    PRIMARY KEY (video_id, shard_id)
);

-- Stores consecutive events, and returns the videos of the new ones. Resends are rare, and a plain INSERT is much
-- cheaper than ON CONFLICT, so it tries that first. Both go in the order of the key, and cannot deadlock.
-- Functions in the select list advance together, where in FROM their rows would first be stored.
CREATE OR REPLACE FUNCTION :"schema".record_events(sender integer, first_event bigint, videos bigint[])
RETURNS bigint[] LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
DECLARE
    last_event bigint := first_event + cardinality(videos) - 1;
BEGIN
    INSERT INTO view_events (producer, sequence, video_id)
    SELECT sender, generate_series(first_event, last_event), unnest(videos);
    RETURN videos;
EXCEPTION WHEN unique_violation THEN
    WITH fresh AS (
        INSERT INTO view_events (producer, sequence, video_id)
        SELECT sender, generate_series(first_event, last_event), unnest(videos)
        ON CONFLICT DO NOTHING RETURNING video_id
    )
    SELECT array_agg(video_id) INTO videos FROM fresh;
    RETURN videos;
END $$;

-- name: totals
CREATE OR REPLACE VIEW :"schema".view_counts AS
SELECT video_id, sum(views)::bigint AS views FROM :"schema".counter_shards GROUP BY video_id;

-- name: write
-- (producer, sequence, video, shard)
PREPARE add_view(integer, bigint, bigint, smallint) AS
WITH fresh AS (
    INSERT INTO :"schema".view_events (producer, sequence, video_id) VALUES ($1, $2, $3)
    ON CONFLICT DO NOTHING RETURNING video_id
)
INSERT INTO :"schema".counter_shards AS shard (video_id, shard_id, views) SELECT $3, $4, count(*) FROM fresh
ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;

-- name: write_batch
-- (producer, the first event's sequence, each event's video, shard)
PREPARE add_batch(integer, bigint, bigint[], smallint) AS
INSERT INTO :"schema".counter_shards AS shard (video_id, shard_id, views)
SELECT video_id, $4, sum(views)
FROM (SELECT unnest(:"schema".record_events($1, $2, $3)), 1 UNION ALL SELECT $3[1], 0) AS fresh (video_id, views)
GROUP BY video_id ORDER BY video_id
ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;

-- name: read
PREPARE read_views(bigint) AS
SELECT coalesce(sum(views), 0)::bigint AS views FROM :"schema".counter_shards WHERE video_id = $1;

-- name: identities
PREPARE list_events AS
SELECT producer, sequence FROM :"schema".view_events;

-- name: prune
-- (age). The counters keep their totals. The age is also the retry window: an event that is resent after it was
-- pruned counts again. Run it on a schedule, with an age well above the longest time for which a producer retries.
PREPARE prune_events(interval) AS
DELETE FROM :"schema".view_events WHERE recorded_at < now() - $1;
