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
