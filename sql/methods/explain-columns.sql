-- The planner's estimate with multi-column statistics, which tell it that a city lies in one country.
\ir parts/variables.sql

-- name: about
-- kind: estimate
-- counts: filtered

-- name: set-up
CREATE STATISTICS :schema.places (mcv) ON country, city FROM :table;
ALTER STATISTICS :schema.places SET STATISTICS 1000;
ANALYZE :table (country, city);

-- name: read
\ir parts/explain-read.sql
