-- queued.sql on Citus. A video's queue and its counter are on one node, so a read sees both in one snapshot. The fold
-- goes to every node, and commits in two phases.
--
--   psql -v schema=counters -v shards=32 -f queued.sql
\ir ../strategies/queued.sql
\if :{?shards}
\else
\set shards 32
\endif

-- name: distribute
SELECT create_distributed_table(quote_ident(:'schema') || '.video_counters', 'video_id',
                                shard_count => :shards, colocate_with => 'none');
SELECT create_distributed_table(quote_ident(:'schema') || '.view_queue', 'video_id',
                                colocate_with => quote_ident(:'schema') || '.video_counters');

-- Sent from the coordinator, an INSERT of many rows commits in two phases. Citus hands this function to the node of
-- `video`, which is any one of `videos`, and there it commits in one. With force_delegation, even after a BEGIN.
CREATE OR REPLACE FUNCTION :"schema".count_batch(videos bigint[], counts bigint[], video bigint)
RETURNS void LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
BEGIN
    INSERT INTO view_queue (video_id, views) SELECT * FROM unnest(videos, counts);
END $$;
SELECT create_distributed_function((quote_ident(:'schema') || '.count_batch')::regproc, 'video',
                                   colocate_with => quote_ident(:'schema') || '.video_counters',
                                   force_delegation => true);

-- name: write_batch
-- (videos, views), with the videos of one Citus shard.
PREPARE citus_add_batch(bigint[], bigint[]) AS
SELECT :"schema".count_batch($1, $2, $1[1]);
