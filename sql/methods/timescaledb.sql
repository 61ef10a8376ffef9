-- A TimescaleDB continuous aggregate by day, over the table as a hypertable.
\ir parts/variables.sql

-- name: about
-- kind: lagging
-- every: 500ms
-- needs: timescaledb
-- droppable: no
-- install: TimescaleDB's Community edition (2.23 or later for PostgreSQL 18), in shared_preload_libraries

-- name: skip
SELECT 'TimescaleDB''s Apache-licensed edition has no continuous aggregates; install the Community edition'
WHERE current_setting('timescaledb.license') = 'apache';

-- name: convert
-- A hypertable's keys must include its time column.
ALTER TABLE :table DROP CONSTRAINT video_views_pkey, ADD PRIMARY KEY (id, viewed_at);
SELECT :extension_schema.create_hypertable(:'table', 'viewed_at', create_default_indexes => false, migrate_data => true);

-- name: set-up
CREATE INDEX ON :table (viewed_at);
-- With materialized_only off, a read would add the rows after the last refreshed day, but still miss later changes
-- to the days before it.
CREATE MATERIALIZED VIEW :schema.days WITH (timescaledb.continuous, timescaledb.materialized_only = true) AS
SELECT :extension_schema.time_bucket(interval '1 day', viewed_at) AS day, video_id, count(*) AS views
FROM :table GROUP BY 1, 2
WITH NO DATA;

-- name: upkeep
CALL :extension_schema.refresh_continuous_aggregate(format('%I.days', :'schema')::regclass, NULL, NULL);

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.days;

-- name: by-video
SELECT video_id, sum(views) FROM :schema.days GROUP BY video_id;

-- name: storage
SELECT :extension_schema.hypertable_size(format('%I.days', :'schema')::regclass)
     + (SELECT :extension_schema.hypertable_index_size(indexrelid) FROM pg_index
        WHERE indrelid = :'table'::regclass AND NOT indisprimary);

-- name: tear-down
\if :{?tear_down}
DROP MATERIALIZED VIEW IF EXISTS :schema.days;
\endif
