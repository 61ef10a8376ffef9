BEGIN;
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
-- A scan that is switched off looks so costly that it would be compiled.
SET LOCAL jit = off;
SELECT count(*) FROM :table WHERE (:where);
COMMIT;
