-- count(*) shared among the server's parallel workers.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- read-only: yes
-- plan: Gather

-- name: read
-- The planner goes parallel by itself on a large table. These make it do so on any, with as many workers as
-- max_parallel_workers_per_gather allows.
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT count(*) FROM :table WHERE (:where);
COMMIT;
