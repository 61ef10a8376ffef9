-- The true counts, against which a method without a `truth` section is measured.
\ir variables.sql

-- name: rows
SELECT count(*) FROM :table WHERE (:where);

-- name: distinct
SELECT count(:column) FROM (SELECT DISTINCT :column FROM :table WHERE (:where)) AS distinct_values;

-- name: by-video
SELECT video_id, count(*) FROM :table GROUP BY video_id;
