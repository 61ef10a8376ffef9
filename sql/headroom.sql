-- Lists the sequences and the smallint and integer columns of a database, nearest to overflow first.
-- It only reads, but it reads each table once, unless every such column of it has an index. A standby will do.
--
--   psql -d shop -f headroom.sql
--
-- A column is as full as the furthest of its own values, the sequence that feeds it, and the keys that it refers to.
-- What the role may not read comes last, with no figure.
WITH RECURSIVE relations AS (
    SELECT class.oid, relkind, relispartition, format('%I.%I', nspname, relname) AS name,
           has_schema_privilege(relnamespace, 'USAGE')
               AND NOT (relpersistence = 'u' AND pg_is_in_recovery()) AS reachable
    FROM pg_class AS class JOIN pg_namespace AS space ON space.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'S') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
), integer_types (oid, base, most) AS (
    VALUES ('int2'::regtype::oid, 'smallint', 32767::numeric), ('int4'::regtype::oid, 'integer', 2147483647),
           ('int8'::regtype::oid, 'bigint', 9223372036854775807)
    UNION ALL
    SELECT domain.oid, base, most FROM pg_type AS domain JOIN integer_types ON integer_types.oid = typbasetype
), links AS (
    SELECT conrelid AS tab, own AS col, confrelid AS target_tab, other AS target_col
    FROM pg_constraint, unnest(conkey, confkey) AS pair (own, other)
    WHERE contype = 'f' AND conparentid = 0
), columns AS (
    SELECT attrelid AS tab, attnum AS col, attname, name AS table_name, base, most,
           reachable AND has_column_privilege(attrelid, attnum, 'SELECT')
               AND NOT row_security_active(attrelid) AS readable
    FROM pg_attribute JOIN relations ON relations.oid = attrelid JOIN integer_types ON integer_types.oid = atttypid
    WHERE relkind <> 'S' AND NOT relispartition AND attnum > 0
      -- A bigint column matters only to the narrower ones that refer to it.
      AND (base <> 'bigint' OR (attrelid, attnum) IN (SELECT target_tab, target_col FROM links))
), scans AS MATERIALIZED (
    -- query_to_xml is the one way for a plain SELECT to run a query that it has built.
    SELECT tab, array_agg(col ORDER BY col) AS cols,
           substring(query_to_xml(format('SELECT ARRAY[%s]::numeric[]::text AS v FROM %s', string_agg(
               format('CASE WHEN min(%1$I)::numeric + max(%1$I) < 0 THEN min(%1$I) ELSE coalesce(max(%1$I), 0) END',
                      attname), ', ' ORDER BY col), table_name), false, true, '')::text
               FROM '<v>(.*)</v>')::numeric[] AS furthest
    FROM columns WHERE readable GROUP BY tab, table_name
), sequences AS MATERIALIZED (
    -- pg_sequences shows no value after a RESTART, so each is read itself.
    SELECT seqrelid, name, seqtypid::regtype::text AS base, seqcycle,
           CASE WHEN seqincrement > 0 THEN seqmin ELSE seqmax END::numeric AS first,
           CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END::numeric AS last,
           CASE WHEN reachable AND has_sequence_privilege(seqrelid, 'SELECT')
                THEN substring(query_to_xml('SELECT last_value AS v FROM ' || name, false, true, '')::text
                               FROM '<v>(.*)</v>')::numeric
                WHEN reachable AND has_sequence_privilege(seqrelid, 'USAGE')
                THEN pg_sequence_last_value(seqrelid) END AS value
    FROM pg_sequence JOIN relations ON relations.oid = seqrelid
), feeds AS (
    SELECT adrelid AS tab, adnum AS col, refobjid AS seqrelid FROM pg_attrdef JOIN pg_depend ON objid = pg_attrdef.oid
    WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
    UNION
    SELECT refobjid, refobjsubid::smallint, objid FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
), pressures (tab, col, value, source, own) AS (
    SELECT tab, col, value, format('%s.%I', table_name, attname), true
    FROM scans CROSS JOIN unnest(cols, furthest) AS scanned (col, value) JOIN columns USING (tab, col)
    UNION
    SELECT tab, col, value, name, false FROM feeds JOIN sequences USING (seqrelid) WHERE value IS NOT NULL
    UNION
    SELECT links.tab, links.col, value, source, false
    FROM links JOIN pressures ON (pressures.tab, pressures.col) = (target_tab, target_col)
), listed AS (
    (SELECT DISTINCT ON (tab, col)
            CASE WHEN (tab, col) IN (SELECT tab, col FROM links) THEN 'referencing column' ELSE 'column' END AS kind,
            format('%s.%I', table_name, attname) AS name, base AS type, value,
            0 AS first, CASE WHEN value < 0 THEN -most - 1 ELSE most END AS last,
            concat_ws('; ', CASE WHEN NOT own THEN 'follows ' || source END,
                      CASE WHEN NOT readable THEN 'not readable' END) AS note
     FROM columns LEFT JOIN pressures USING (tab, col) WHERE base <> 'bigint'
     ORDER BY tab, col, abs(value) DESC, own DESC)
    UNION ALL
    -- One that starts at 1 is counted from 0, as a column is.
    SELECT 'sequence', name, base, value, CASE WHEN abs(first) = 1 THEN 0 ELSE first END, last,
           CASE WHEN value IS NULL THEN 'not readable' WHEN seqcycle THEN 'cycles' ELSE '' END
    FROM sequences
)
SELECT kind, name, type, value, last AS "limit", trunc(100 * (value - first) / (last - first), 2) AS percent_used, note
FROM listed ORDER BY (value - first) / (last - first) DESC NULLS LAST, name;
