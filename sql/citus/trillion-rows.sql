-- A columnar table on Citus that grows by doubling, and three queries that read all of it. To go on, repeat `double`.
--
--   psql -v schema=public -v shards=32 -v rows=1000000 -f trillion-rows.sql
\if :{?schema} \else \set schema public \endif
\if :{?shards} \else \set shards 32 \endif
\if :{?rows} \else \set rows 1000000 \endif

-- name: table
CREATE TABLE :"schema".t_data (key_id int, data bigint) USING columnar;
SELECT create_distributed_table(quote_ident(:'schema') || '.t_data', 'key_id',
                                shard_count => :shards, colocate_with => 'none');

-- name: seed
INSERT INTO :"schema".t_data SELECT id % 100000, id FROM generate_series(1, :rows) AS id;

-- name: double
-- Each shard copies itself, so no row crosses the network.
INSERT INTO :"schema".t_data SELECT * FROM :"schema".t_data;

-- name: count
SELECT count(*) FROM :"schema".t_data;

-- name: group-by
-- A key is on one shard, so each shard finishes its own groups. Like the next query, it adds up to the number of rows.
SELECT sum(rows) FROM (SELECT key_id, count(*) AS rows FROM :"schema".t_data GROUP BY key_id) AS by_key;

-- name: window
-- The step from each value of a key to the next. Each shard sorts all its rows.
SELECT count(*), max(step)
FROM (SELECT key_id, data - lag(data) OVER (PARTITION BY key_id ORDER BY data) AS step FROM :"schema".t_data) AS steps;

-- name: bytes
SELECT citus_table_size(quote_ident(:'schema') || '.t_data');

-- name: heap
-- The bytes a row of the same columns in an ordinary table.
CREATE TABLE :"schema".t_heap USING heap AS
SELECT id % 100000 AS key_id, id::bigint AS data FROM generate_series(1, 100000) AS id;
SELECT pg_relation_size(quote_ident(:'schema') || '.t_heap') / 100000.0;

-- name: free-bytes
-- Nodes on one host are taken to share its disk. It is NULL where the nodes will not tell.
SELECT sum(free) FROM (
    SELECT min(result::bigint) AS free
    FROM run_command_on_all_nodes('SELECT available_disk_size FROM citus_local_disk_space_stats()') AS answer
    JOIN pg_dist_node USING (nodeid)
    WHERE success AND shouldhaveshards GROUP BY nodename) AS hosts;
