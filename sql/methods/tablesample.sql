-- A count of about 1,000 pages chosen at random, scaled up, with its 95% interval.
\ir parts/variables.sql

-- name: about
-- kind: estimate
-- counts: filtered
-- read-only: yes

-- name: skip
\ir parts/stored.sql

-- name: read
-- SYSTEM draws whole pages, and the rows of a page are alike, so the variance comes from each page's count
-- (the Horvitz-Thompson estimator). A sample with no match still allows for three that it missed.
WITH RECURSIVE sample_tree(oid) AS (
    SELECT :'table'::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN sample_tree ON inhparent = sample_tree.oid),
sample_size AS (
    SELECT 1000 / greatest(1000, sum(pg_relation_size(oid))::float8 / current_setting('block_size')::integer) AS share
    FROM sample_tree),
sample_pages AS (
    SELECT count(*) AS matches
    FROM :table TABLESAMPLE SYSTEM ((SELECT 100 * share FROM sample_size))
    WHERE (:where)
    GROUP BY tableoid, (ctid::text::point)[0])
SELECT (matches / share)::bigint AS count,
       (coalesce(1.96 * sqrt((1 - share) * squares), 3 * (1 - share)) / share)::bigint AS margin
FROM sample_size, (SELECT coalesce(sum(matches), 0) AS matches, sum(matches * matches) AS squares FROM sample_pages) sums;
