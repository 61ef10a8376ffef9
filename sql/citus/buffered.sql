-- buffered.sql on Citus. A producer flushes the videos of one shard only, and names one of them, always the same, as
-- its home. Its last number is then stored on the node of its counters, and a flush commits there alone.
--
--   psql -v schema=counters -v shards=32 -f buffered.sql
\ir ../strategies/buffered.sql
\if :{?shards}
\else
\set shards 32
\endif

-- name: distribute
SELECT create_distributed_table(quote_ident(:'schema') || '.video_counters', 'video_id',
                                shard_count => :shards, colocate_with => 'none');
ALTER TABLE :"schema".producers ADD home bigint, DROP CONSTRAINT producers_pkey, ADD PRIMARY KEY (producer, home);
SELECT create_distributed_table(quote_ident(:'schema') || '.producers', 'home',
                                colocate_with => quote_ident(:'schema') || '.video_counters');

-- The rules are those of accept_flush, whose table now has another key.
DROP FUNCTION :"schema".accept_flush;
CREATE OR REPLACE FUNCTION :"schema".count_flush(sender integer, flush bigint, videos bigint[], counts bigint[],
                                                 home_video bigint)
RETURNS void LANGUAGE plpgsql SET search_path = :"schema", pg_temp AS $$
DECLARE
    stored bigint;
BEGIN
    INSERT INTO producers AS known (producer, last_flush, home) VALUES (sender, 0, home_video)
    ON CONFLICT (producer, home) DO UPDATE SET last_flush = known.last_flush RETURNING last_flush INTO stored;
    IF flush > stored + 1 THEN
        RAISE 'producer % sent flush %, and its last stored flush is %', sender, flush, stored
            USING ERRCODE = 'object_not_in_prerequisite_state';
    ELSIF flush > stored THEN
        UPDATE producers SET last_flush = flush WHERE producer = sender AND home = home_video;
        INSERT INTO video_counters AS counter (video_id, views)
        SELECT video_id, views FROM unnest(videos, counts) AS batch (video_id, views) ORDER BY video_id
        ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views;
    END IF;
END $$;
SELECT create_distributed_function((quote_ident(:'schema') || '.count_flush')::regproc, 'home_video',
                                   colocate_with => quote_ident(:'schema') || '.video_counters',
                                   force_delegation => true);

-- name: write
-- (producer, flush, videos, views, home)
PREPARE citus_flush_views(integer, bigint, bigint[], bigint[], bigint) AS
SELECT :"schema".count_flush($1, $2, $3, $4, $5);
