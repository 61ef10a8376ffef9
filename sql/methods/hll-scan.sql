-- HyperLogLog over a scan: no sort, and a standard error of 2.3%.
\ir parts/variables.sql

-- name: about
-- kind: estimate
-- counts: distinct
-- read-only: yes
-- needs: hll
-- install: the hll extension (Debian: postgresql-VERSION-hll)

-- name: read
SELECT count::bigint, (1.96 * 0.023 * count)::bigint AS margin
FROM (SELECT coalesce(:extension_schema.hll_cardinality(
                 :extension_schema.hll_add_agg(:extension_schema.hll_hash_any(:column))), 0) AS count
      FROM :table WHERE (:where)) sketch;
