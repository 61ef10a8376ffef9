-- hot-row.sql on Citus. Keep a batch to the videos of one shard: across shards, rows are no longer locked in the order
-- of the keys, and the commit takes two phases.
--
--   psql -v schema=counters -v shards=32 -f hot-row.sql
\ir ../strategies/hot-row.sql
\if :{?shards}
\else
\set shards 32
\endif

-- name: distribute
SELECT create_distributed_table(quote_ident(:'schema') || '.video_counters', 'video_id',
                                shard_count => :shards, colocate_with => 'none');

-- Sent from the coordinator, an INSERT of many rows commits in two phases. Citus hands this function to the node of
-- `video`, which is any one of `videos`, and there it commits in one. With force_delegation, even after a BEGIN.
CREATE OR REPLACE FUNCTION :"schema".count_batch(videos bigint[], counts bigint[], video bigint)
RETURNS void LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
BEGIN
    INSERT INTO video_counters AS counter (video_id, views)
    SELECT video_id, views FROM unnest(videos, counts) AS batch (video_id, views) ORDER BY video_id
    ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views;
END $$;
SELECT create_distributed_function((quote_ident(:'schema') || '.count_batch')::regproc, 'video',
                                   colocate_with => quote_ident(:'schema') || '.video_counters',
                                   force_delegation => true);

-- name: write_batch
-- (videos, views), with the videos of one Citus shard.
PREPARE citus_add_batch(bigint[], bigint[]) AS
SELECT :"schema".count_batch($1, $2, $1[1]);
