-- A HyperLogLog sketch for each day, merged on read. A sketch cannot forget, so a changed day's is made again.
\ir parts/variables.sql

-- name: about
-- kind: estimate
-- counts: distinct
-- every: 500ms
-- needs: hll
-- install: the hll extension (Debian: postgresql-VERSION-hll)

-- name: set-up
-- A day that has lost all its rows has a NULL sketch.
CREATE TABLE :schema.days (day timestamptz PRIMARY KEY, sketch :extension_schema.hll);
\ir parts/changed-days.sql

-- name: upkeep
WITH taken AS (DELETE FROM :schema.changed_days RETURNING day)
INSERT INTO :schema.days
SELECT day, (SELECT :extension_schema.hll_add_agg(:extension_schema.hll_hash_any(:column)) FROM :table
             WHERE viewed_at >= day AND viewed_at < day + interval '24 hours')
FROM (SELECT DISTINCT day FROM taken) changed
ON CONFLICT (day) DO UPDATE SET sketch = excluded.sketch;

-- name: read
SELECT count::bigint, (1.96 * 0.023 * count)::bigint AS margin
FROM (SELECT coalesce(:extension_schema.hll_cardinality(:extension_schema.hll_union_agg(sketch)), 0) AS count
      FROM :schema.days WHERE sketch IS NOT NULL) merged;
