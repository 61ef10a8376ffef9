-- count(*) from an index alone, just after a vacuum has set the visibility map.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- read-only: yes
-- plan: Index Only Scan

-- name: set-up
VACUUM :table;

-- name: read
\ir parts/index-only-read.sql
