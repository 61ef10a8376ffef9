-- Moves an existing counter column into any of these strategies, under load, and loses no view.
--
--   1. psql -f sharded.sql                    (or another strategy)
--   2. psql -v table=videos -v key=id -v column=views -f adopt.sql
--      The new counters now hold the old totals, and a trigger passes on each change to the old column.
--   3. Move the application's reads to the new counters, and then its writes. Old and new writers may overlap.
--   4. psql -v table=videos -v finish=on -f adopt.sql
--
-- The key is a unique integer column. A schema adopts one column. Step 2 can be interrupted and run again: the table
-- `adopted` lists the keys whose total has moved. Until the writes move, dropping the schema undoes everything.
\set ON_ERROR_STOP on
\if :{?schema}
\else
\set schema counters
\endif
\if :{?finish}
\else
\set finish off
\endif

-- DDL that waits for a lock makes every writer queue behind it, so it waits briefly and tries again.
CREATE OR REPLACE PROCEDURE :"schema".run_politely(ddl text) LANGUAGE plpgsql AS $$
BEGIN
    FOR attempt IN 1..300 LOOP
        BEGIN
            SET LOCAL lock_timeout = '100ms';
            EXECUTE ddl;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_sleep(0.5);
        END;
    END LOOP;
    RAISE 'the table stayed locked for three minutes' USING HINT = 'End the long transaction, and run this again.';
END $$;

\if :finish
CALL :"schema".run_politely(format('DROP TRIGGER IF EXISTS %I ON %s', :'schema' || '_forward', :'table'::regclass));
\quit
\endif

-- A wrong name must fail here, and not later in the application's writes.
SELECT format('SELECT %I + 0::bigint, %I + 0::bigint FROM %s LIMIT 0', :'key', :'column', :'table'::regclass) \gexec

CREATE TABLE IF NOT EXISTS :"schema".adopted (video_id bigint PRIMARY KEY);

-- Rows that share a key, or a second column, would pass for totals that have already moved.
CREATE OR REPLACE PROCEDURE :"schema".claim(adopted regclass, source regclass, key_column text, count_column text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted text := format('%s.%I by %I', source, count_column, key_column);
    held   text := obj_description(adopted, 'pg_class');
BEGIN
    IF NOT EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
                   WHERE indrelid = source AND attname = key_column
                     AND indisunique AND indisvalid AND indnkeyatts = 1 AND indpred IS NULL) THEN
        RAISE '%.% has no unique index of its own', source, key_column USING HINT = 'Give the primary key as -v key=.';
    ELSIF held <> wanted THEN
        RAISE 'this schema has already adopted %', held
            USING HINT = 'Run the strategy''s file and this one with another -v schema=.';
    END IF;
    EXECUTE format('COMMENT ON TABLE %s IS %L', adopted, wanted);
END $$;
CALL :"schema".claim(format('%I.adopted', :'schema')::regclass, :'table', :'key', :'column');

SELECT to_regclass(format('%I.counter_shards', :'schema')) IS NOT NULL AS has_shards \gset
CREATE OR REPLACE FUNCTION :"schema".carry_over(video bigint, amount bigint)
RETURNS void LANGUAGE sql SET search_path = :"schema", pg_temp AS
\if :has_shards
$$ INSERT INTO counter_shards AS shard (video_id, shard_id, views) VALUES (video, 0, amount)
   ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views $$;
\else
$$ INSERT INTO video_counters AS counter (video_id, views) VALUES (video, amount)
   ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views $$;
\endif

-- Whichever reaches a key first, the trigger or the backfill, moves its whole total. After that, only changes move.
-- It runs with its owner's rights, so that the old writers need no new grants.
SELECT format('CREATE OR REPLACE FUNCTION %1$I.forward_views() RETURNS trigger
               LANGUAGE plpgsql SECURITY DEFINER SET search_path = %1$I, pg_temp AS %2$L', :'schema', format('
BEGIN
    INSERT INTO adopted VALUES (NEW.%1$I) ON CONFLICT DO NOTHING;
    PERFORM carry_over(NEW.%1$I, coalesce(NEW.%2$I, 0)::bigint - CASE WHEN FOUND THEN 0 ELSE coalesce(OLD.%2$I, 0) END);
    RETURN NULL;
END', :'key', :'column')) \gexec
REVOKE EXECUTE ON FUNCTION :"schema".forward_views() FROM PUBLIC;

CALL :"schema".run_politely(format(
    'CREATE OR REPLACE TRIGGER %I AFTER INSERT OR UPDATE OF %I ON %s FOR EACH ROW WHEN (NEW.%I IS NOT NULL)
     EXECUTE FUNCTION %I.forward_views()',
    :'schema' || '_forward', :'column', :'table'::regclass, :'key', :'schema'));

-- It locks no row of the old table. If it meets a writer, it gives way before a deadlock could be declared.
CREATE OR REPLACE PROCEDURE :"schema".backfill(home text, source regclass, key_column text, count_column text)
LANGUAGE plpgsql AS $$
DECLARE
    done_to bigint := -9223372036854775807;
BEGIN
    WHILE done_to IS NOT NULL LOOP
        BEGIN
            SET LOCAL lock_timeout = '100ms';
            EXECUTE format('
                WITH batch AS (
                    SELECT %3$I::bigint AS video_id, coalesce(%4$I, 0)::bigint AS views
                    FROM %2$s WHERE %3$I > $1 ORDER BY %3$I LIMIT 500
                ), claimed AS (
                    INSERT INTO %1$I.adopted SELECT video_id FROM batch ON CONFLICT DO NOTHING RETURNING video_id
                ), moved AS MATERIALIZED (
                    SELECT %1$I.carry_over(video_id, views) FROM batch JOIN claimed USING (video_id) ORDER BY video_id
                )
                SELECT max(video_id), (SELECT count(*) FROM moved) FROM batch', home, source, key_column, count_column)
            INTO done_to USING done_to;
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR serialization_failure THEN
            PERFORM pg_sleep(0.1);
        END;
        COMMIT;
    END LOOP;
END $$;
CALL :"schema".backfill(:'schema', :'table', :'key', :'column');
