-- The true counts, against which a method without a `truth` section is measured.
\ir variables.sql

-- name: rows
SELECT count(*) FROM :table WHERE (:where);

-- name: distinct
SELECT count(:column) FROM (SELECT DISTINCT :column FROM :table WHERE (:where)) AS distinct_values;

-- name: by-video
-- The true total, and how one video's kept count differs from its true one, if any does.
\set kept 'SELECT video_id, views FROM ' :schema '.view_counts'
SELECT coalesce(sum(actual.views), 0),
       min(format('video %s had %s where the truth was %s', video_id, coalesce(kept.views, 0), coalesce(actual.views, 0)))
           FILTER (WHERE coalesce(kept.views, 0) <> coalesce(actual.views, 0))
FROM (SELECT video_id, count(*) AS views FROM :table GROUP BY video_id) AS actual
FULL JOIN (SELECT video_id, sum(views) AS views FROM (:kept) AS rows (video_id, views) GROUP BY video_id) AS kept
    USING (video_id);
