-- count(DISTINCT), which sorts every value.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- counts: distinct
-- read-only: yes

-- name: read
SELECT count(DISTINCT :column) FROM :table WHERE (:where);
