-- A view forbids changing or dropping the columns that it reads, and a function whose body is a string does not. So in
-- a run with timed events, which may both alter the tables and read the totals, view_counts reads through one.

-- name: definition
-- The planner inlines a STABLE function, so a look-up of one video still uses the index. Citus refuses to plan that.
SELECT format('SELECT video_id::bigint, views::bigint FROM (%s) AS totals',
              rtrim(pg_get_viewdef(format('%I.view_counts', :'schema')::regclass), ';')) AS definition,
       CASE WHEN EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN 'VOLATILE' ELSE 'STABLE' END AS volatility
\gset

-- name: unpin
DROP VIEW :"schema".view_counts;
CREATE FUNCTION :"schema".current_totals() RETURNS TABLE (video_id bigint, views bigint)
LANGUAGE sql :volatility AS :'definition';
CREATE VIEW :"schema".view_counts AS SELECT video_id, views FROM :"schema".current_totals();
