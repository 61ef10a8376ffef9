-- ledger.sql on Citus. An event is stored on the node of its counter, and each write is a function that Citus hands to
-- that node whole: one round trip, and no two-phase commit. With force_delegation, even after a BEGIN.
--
--   psql -v schema=counters -v shards=32 -f ledger.sql
\ir ../strategies/ledger.sql
\if :{?shards}
\else
\set shards 32
\endif

-- name: distribute
SELECT create_distributed_table(quote_ident(:'schema') || '.counter_shards', 'video_id',
                                shard_count => :shards, colocate_with => 'none');
-- A key must hold the distribution column. A resend names the same video, so it still meets its first copy.
ALTER TABLE :"schema".view_events DROP CONSTRAINT view_events_pkey, ADD PRIMARY KEY (producer, sequence, video_id);
SELECT create_distributed_table(quote_ident(:'schema') || '.view_events', 'video_id',
                                colocate_with => quote_ident(:'schema') || '.counter_shards');

CREATE OR REPLACE FUNCTION :"schema".count_view(sender integer, event bigint, video bigint, shard smallint)
RETURNS void LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
BEGIN
    INSERT INTO view_events (producer, sequence, video_id) VALUES (sender, event, video) ON CONFLICT DO NOTHING;
    INSERT INTO counter_shards AS known (video_id, shard_id, views) VALUES (video, shard, found::integer)
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = known.views + excluded.views;
END $$;
SELECT create_distributed_function((quote_ident(:'schema') || '.count_view')::regproc, 'video',
                                   colocate_with => quote_ident(:'schema') || '.counter_shards',
                                   force_delegation => true);

-- `video` is any one of `videos`, and picks the node.
CREATE OR REPLACE FUNCTION :"schema".count_batch(sender integer, first_event bigint, videos bigint[], shard smallint,
                                                 video bigint)
RETURNS void LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
DECLARE
    stored bigint[] := record_events(sender, first_event, videos);
BEGIN
    INSERT INTO counter_shards AS known (video_id, shard_id, views)
    SELECT video_id, shard, sum(views) FROM (SELECT unnest(stored), 1 UNION ALL SELECT video, 0) AS fresh (video_id, views)
    GROUP BY video_id ORDER BY video_id
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = known.views + excluded.views;
END $$;
SELECT create_distributed_function((quote_ident(:'schema') || '.count_batch')::regproc, 'video',
                                   colocate_with => quote_ident(:'schema') || '.counter_shards',
                                   force_delegation => true);

-- name: write
-- (producer, sequence, video, shard)
PREPARE citus_add_view(integer, bigint, bigint, smallint) AS
SELECT :"schema".count_view($1, $2, $3, $4);

-- name: write_batch
-- (producer, the first event's sequence, each event's video, shard), with the videos of one Citus shard.
PREPARE citus_add_batch(integer, bigint, bigint[], smallint) AS
SELECT :"schema".count_batch($1, $2, $3, $4, $3[1]);
