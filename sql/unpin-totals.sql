-- A view forbids changing or dropping the columns that it reads, and a PL/pgSQL function does not. So in a run with
-- timed events, which may both alter the tables and read the totals, view_counts reads through one.

-- name: definition
SELECT format(E'#variable_conflict use_column\n'
              'BEGIN RETURN QUERY SELECT video_id::bigint, views::bigint FROM (%s) AS totals; END',
              rtrim(pg_get_viewdef(format('%I.view_counts', :'schema')::regclass), ';')) AS definition
\gset

-- name: unpin
DROP VIEW :"schema".view_counts;
CREATE FUNCTION :"schema".current_totals() RETURNS TABLE (video_id bigint, views bigint)
LANGUAGE plpgsql STABLE AS :'definition';
CREATE VIEW :"schema".view_counts AS SELECT video_id, views FROM :"schema".current_totals();
