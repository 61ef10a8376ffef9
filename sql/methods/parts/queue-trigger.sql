\ir ../../strategies/queued.sql
\ir on-truncate.sql
\ir trigger-function.sql

SELECT :schema.create_trigger_function('count_insert', $$
    INSERT INTO @schema@.view_queue (video_id, views) VALUES (NEW.video_id, 1);
$$);
SELECT :schema.create_trigger_function('count_delete', $$
    INSERT INTO @schema@.view_queue (video_id, views) VALUES (OLD.video_id, -1);
$$);
SELECT :schema.create_trigger_function('count_move', $$
    INSERT INTO @schema@.view_queue (video_id, views) VALUES (OLD.video_id, -1), (NEW.video_id, 1);
$$);

BEGIN ISOLATION LEVEL READ COMMITTED;
\ir lean-triggers.sql
-- Emptying the queue first waits for a fold in progress. Readers lock the counters first, so truncating those as
-- well could deadlock.
CREATE TRIGGER count_truncate AFTER TRUNCATE ON :table
    EXECUTE FUNCTION :schema.on_truncate('TRUNCATE view_queue; DELETE FROM video_counters');
\ir first-count.sql
COMMIT;
