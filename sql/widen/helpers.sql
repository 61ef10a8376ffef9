-- What the online migrations share. All of it is temporary, and goes with the session.
\set ON_ERROR_STOP on
\if :{?type}
\else
\set type bigint
\endif
\if :{?lock_timeout}
\else
\set lock_timeout 100ms
\endif
\if :{?batch}
\else
\set batch 1000
\endif
SET statement_timeout = 0;
SET lock_timeout = 0;
-- Each batch must see what writers have committed since the last, and never fail on it.
SET default_transaction_isolation = 'read committed';

-- Takes these tables for the rest of the transaction. Writers queue behind a request for the lock, so it waits only
-- briefly, lets them through, and asks again. Name the tables in the order in which the application locks them.
CREATE OR REPLACE PROCEDURE pg_temp.lock_briefly(tables text, patience text) LANGUAGE plpgsql AS $$
BEGIN
    -- This mode holds up no writer, so it can wait long enough for autovacuum to give way.
    EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', tables);
    PERFORM set_config('lock_timeout', patience, true);
    FOR attempt IN 1..100 LOOP
        BEGIN
            EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', tables);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(least(0.1 * attempt, 1));
        END;
    END LOOP;
    RAISE lock_not_available USING MESSAGE = format('%s stayed in use through 100 tries', tables),
        HINT = 'End the long transaction, or raise lock_timeout, and run this file again.';
END $$;

-- Copies a column into its shadow, in the order of an integer key, committing each batch. It skips rows that are done.
CREATE OR REPLACE PROCEDURE pg_temp.backfill(tab regclass, key name, source name, shadow name, batch integer,
                                             patience text) LANGUAGE plpgsql AS $$
DECLARE
    batch_start bigint;
    batch_end   bigint;
    last_key    bigint;
BEGIN
    -- The trigger fills the rows that come later.
    EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', key, tab) INTO batch_start, last_key;
    WHILE batch_start <= last_key LOOP
        EXECUTE format('SELECT max(%1$I) FROM (SELECT %1$I FROM %2$s WHERE %1$I >= $1 ORDER BY 1 LIMIT $2) AS batch',
                       key, tab) INTO batch_end USING batch_start, batch;
        BEGIN
            -- A batch that waits for one row holds the others, so it soon lets go of them and tries again.
            PERFORM set_config('lock_timeout', patience, true);
            EXECUTE format('UPDATE %2$s SET %4$I = %3$I WHERE %1$I BETWEEN $1 AND $2 AND %4$I IS DISTINCT FROM %3$I',
                           key, tab, source, shadow) USING batch_start, batch_end;
            EXIT WHEN batch_end >= last_key;
            batch_start := batch_end + 1;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.1);
        END;
        COMMIT;
    END LOOP;
END $$;

-- NULL if there is no such column.
CREATE OR REPLACE FUNCTION pg_temp.column_type(tab regclass, col name) RETURNS regtype LANGUAGE sql AS $$
    SELECT atttypid::regtype FROM pg_attribute WHERE attrelid = tab AND attname = col
$$;

-- DROP COLUMN takes the column's indexes, constraints and grants with it, and says nothing.
CREATE OR REPLACE PROCEDURE pg_temp.drop_bare_column(tab regclass, col name) LANGUAGE plpgsql AS $$
DECLARE
    attached text;
BEGIN
    SELECT string_agg(what, ', ') INTO attached FROM pg_attribute, LATERAL (
        SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
        WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
          AND NOT EXISTS (SELECT FROM pg_attrdef WHERE classid = tableoid AND oid = objid AND adnum = attnum)
          AND NOT EXISTS (SELECT FROM pg_constraint WHERE classid = tableoid AND oid = objid AND contype = 'n')
        UNION SELECT 'grants' WHERE cardinality(attacl) > 0) AS dependent (what)
    WHERE attrelid = tab AND attname = col;
    IF attached IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING MESSAGE = format('%s.%I still has %s', tab, col, attached),
            HINT = 'Give the shadow column their like, drop them in the swap, and run this file again.';
    END IF;
    EXECUTE format('ALTER TABLE %s DROP COLUMN %I', tab, col);
END $$;
