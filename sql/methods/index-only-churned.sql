-- The same index-only scan after 2% of the rows have changed, which sends it back to the heap for most pages.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- plan: Index Only Scan

-- name: set-up
UPDATE :table SET viewer_id = viewer_id WHERE id % 50 = 0;

-- name: read
\ir parts/index-only-read.sql
