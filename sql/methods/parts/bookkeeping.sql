-- What `stampede count` asks of the database between methods.
\ir variables.sql
\set oldest 10
\set settled :rows

-- name: definition
-- Changes when the table's definition does, or when rows that the writers never touch have moved.
SELECT concat_ws('|', relam, relpersistence, reloptions, relrowsecurity, relreplident, relkind,
    (SELECT array_agg((attname, atttypid, attnotnull, atthasdef, attstattarget, attoptions) ORDER BY attnum)
     FROM pg_attribute WHERE attrelid = pg_class.oid),
    (SELECT array_agg(oid ORDER BY oid) FROM pg_constraint WHERE conrelid = pg_class.oid),
    (SELECT count(*) FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = pg_class.oid),
    (SELECT array_agg(ctid ORDER BY id) FROM :table WHERE id > :oldest AND id <= least(:oldest + 1000, :settled)))
FROM pg_class WHERE oid = :'table'::regclass;

-- name: additions
-- The statements that drop all that a method has added.
SELECT format('DROP %s IF EXISTS %s CASCADE', replace(type, 'statistics object', 'statistics'), identity)
FROM pg_depend, pg_identify_object(classid, objid, 0)
WHERE refclassid = 'pg_namespace'::regclass AND refobjid = :'schema'::regnamespace
  AND objid NOT IN (:'table'::regclass, pg_get_serial_sequence(:'table', 'id')::regclass)
UNION ALL
SELECT format('DROP INDEX IF EXISTS %s CASCADE', indexrelid::regclass)
FROM pg_index WHERE indrelid = :'table'::regclass AND NOT indisprimary;

-- name: remove-changed
DELETE FROM :table WHERE id <= :oldest OR id > :settled;
VACUUM (INDEX_CLEANUP ON) :table;

-- name: extra-bytes
SELECT (SELECT coalesce(sum(pg_total_relation_size(oid)), 0) FROM pg_class
        WHERE relnamespace = :'schema'::regnamespace AND relkind IN ('r', 'm') AND oid <> :'table'::regclass)
     + (SELECT coalesce(sum(pg_relation_size(indexrelid)), 0) FROM pg_index
        WHERE indrelid = :'table'::regclass AND NOT indisprimary);

-- name: change-oldest
-- What the writers never do: change old rows, and several in a statement.
UPDATE :table SET video_id = video_id % 16 + 1 WHERE id <= :oldest / 2;
DELETE FROM :table WHERE id > :oldest / 2 AND id <= :oldest;

-- name: roll-back
BEGIN;
INSERT INTO :table (video_id, viewer_id, country, city, viewed_at, payload) VALUES (1, 1, 0, 1, now(), '');
ROLLBACK;

-- name: newest-id
SELECT coalesce(max(id), 0) FROM :table;
