-- The planner's estimate with a higher statistics target, which lets it know ten times as many values by name.
\ir parts/variables.sql

-- name: about
-- kind: estimate
-- counts: filtered

-- name: set-up
ALTER TABLE :table ALTER city SET STATISTICS 1000;
ANALYZE :table (country, city);

-- name: read
\ir parts/explain-read.sql

-- name: tear-down
\if :{?tear_down}
ALTER TABLE :table ALTER city SET STATISTICS -1;
ANALYZE :table (country, city);
\endif
