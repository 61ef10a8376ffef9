-- racy.sql on Citus, where it loses views all the same.
--
--   psql -v schema=counters -v shards=32 -f racy.sql
\ir ../strategies/racy.sql
\if :{?shards}
\else
\set shards 32
\endif

-- name: distribute
SELECT create_distributed_table(quote_ident(:'schema') || '.video_counters', 'video_id',
                                shard_count => :shards, colocate_with => 'none');
