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
