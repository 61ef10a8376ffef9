\ir ../../strategies/queued.sql
\ir on-truncate.sql

CREATE FUNCTION :schema.count_row() RETURNS trigger LANGUAGE plpgsql SET search_path = :schema, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO view_queue (video_id, views) VALUES (NEW.video_id, 1);
    ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO view_queue (video_id, views) VALUES (OLD.video_id, -1);
    ELSE
        INSERT INTO view_queue (video_id, views) VALUES (OLD.video_id, -1), (NEW.video_id, 1);
    END IF;
    RETURN NULL;
END $$;

BEGIN ISOLATION LEVEL READ COMMITTED;
\ir row-triggers.sql
-- Emptying the queue first waits for a fold in progress. Readers lock the counters first, so truncating those as
-- well could deadlock.
CREATE TRIGGER count_truncate AFTER TRUNCATE ON :table
    EXECUTE FUNCTION :schema.on_truncate('TRUNCATE view_queue; DELETE FROM video_counters');
\ir first-count.sql
COMMIT;
