-- count(*) by one process that reads every page.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- read-only: yes

-- name: read
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT count(*) FROM :table WHERE (:where);
COMMIT;
