-- A view that pg_ivm keeps up in each writing transaction, which locks the whole view until it commits.
\ir parts/variables.sql

-- name: about
-- kind: exact
-- needs: pg_ivm
-- install: pg_ivm 1.10 or later (github.com/sraoss/pg_ivm)

-- name: skip
SELECT 'this pg_ivm has no pgivm.create_immv; install 1.10 or later'
WHERE to_regprocedure('pgivm.create_immv(text, text)') IS NULL;

-- name: set-up
BEGIN ISOLATION LEVEL READ COMMITTED;
LOCK TABLE :table IN SHARE ROW EXCLUSIVE MODE;
SELECT pgivm.create_immv(format('%I.view_counts', :'schema'),
                         format('SELECT video_id, count(*) AS views FROM %s GROUP BY video_id', :'table'));
COMMIT;

-- name: read
SELECT coalesce(sum(views), 0) AS count FROM :schema.view_counts;

-- name: by-video
SELECT video_id, views FROM :schema.view_counts;
