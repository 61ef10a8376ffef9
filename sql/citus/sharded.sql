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
