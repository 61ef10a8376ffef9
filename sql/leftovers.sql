-- What `stampede clean` reads. It changes nothing. For the second query: psql -v schema=stampede_k3x9 -f leftovers.sql
\if :{?schema}
\else
\set schema ''
\endif

-- name: schemas
-- A run marks its schema with a comment, and names its connections after it.
SELECT nspname::text AS schema, pg_get_userbyid(nspowner)::text AS owner
FROM pg_namespace
WHERE nspname ~ '^stampede_[a-z0-9]+$'
  AND obj_description(oid, 'pg_namespace') = 'stampede run'
  AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE split_part(application_name, ' ', 1) = nspname)
ORDER BY 1;

-- name: dependents
-- What DROP SCHEMA … CASCADE would take from other schemas. Inside are the schema's own objects and their parts, such
-- as indexes and triggers, but not a partition or a sequence that stands elsewhere.
WITH RECURSIVE inside (classid, objid) AS (
    SELECT tableoid, oid FROM pg_namespace WHERE nspname = :'schema'
    UNION
    SELECT link.classid, link.objid
    FROM inside JOIN pg_depend AS link ON (link.refclassid, link.refobjid) = (inside.classid, inside.objid)
    WHERE link.refclassid = 'pg_namespace'::regclass
       OR link.deptype IN ('i', 'e')
       OR link.deptype = 'a'
          AND coalesce((pg_identify_object(link.classid, link.objid, 0)).schema, 'pg_toast') IN (:'schema', 'pg_toast')
)
SELECT DISTINCT pg_describe_object(link.classid, link.objid, link.objsubid) AS dependent
FROM inside JOIN pg_depend AS link ON (link.refclassid, link.refobjid) = (inside.classid, inside.objid)
WHERE (link.classid, link.objid) NOT IN (TABLE inside)
ORDER BY 1;

-- name: extensions
-- Those that runs created, and marked in the same way.
SELECT extname::text FROM pg_extension WHERE obj_description(oid, 'pg_extension') = 'stampede run' ORDER BY 1;
