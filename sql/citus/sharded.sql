-- sharded.sql on Citus. All the rows of a counter are on one node, so a read asks only that one. Keep a batch to the
-- videos of one Citus shard.
--
--   psql -v schema=counters -v shards=32 -f sharded.sql
\ir ../strategies/sharded.sql
\if :{?shards}
\else
\set shards 32
\endif

-- name: distribute
SELECT create_distributed_table(quote_ident(:'schema') || '.counter_shards', 'video_id',
                                shard_count => :shards, colocate_with => 'none');

-- Sent from the coordinator, an INSERT of many rows commits in two phases. Citus hands this function to the node of
-- `video`, which is any one of `videos`, and there it commits in one. With force_delegation, even after a BEGIN.
CREATE OR REPLACE FUNCTION :"schema".count_batch(videos bigint[], shard smallint, counts bigint[], video bigint)
RETURNS void LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
BEGIN
    INSERT INTO counter_shards AS known (video_id, shard_id, views)
    SELECT video_id, shard, views FROM unnest(videos, counts) AS batch (video_id, views) ORDER BY video_id
    ON CONFLICT (video_id, shard_id) DO UPDATE SET views = known.views + excluded.views;
END $$;
SELECT create_distributed_function((quote_ident(:'schema') || '.count_batch')::regproc, 'video',
                                   colocate_with => quote_ident(:'schema') || '.counter_shards',
                                   force_delegation => true);

-- name: write_batch
-- (videos, shard, views), with the videos of one Citus shard.
PREPARE citus_add_batch(bigint[], smallint, bigint[]) AS
SELECT :"schema".count_batch($1, $2, $3, $1[1]);
