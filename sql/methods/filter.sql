-- Several counts in one pass with FILTER.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- counts: filtered
-- read-only: yes

-- name: read
SELECT count(*) FILTER (WHERE (:where)) AS matching,
       count(*) FILTER (WHERE (:where) IS NOT TRUE) AS others,
       count(*) AS total
FROM :table;

-- name: truth
SELECT (SELECT count(*) FROM :table WHERE (:where)),
       (SELECT count(*) FROM :table WHERE (:where) IS NOT TRUE),
       (SELECT count(*) FROM :table);
