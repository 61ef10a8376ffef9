-- The lock waits for the writers in progress and holds off new ones, so that each row is seen by the triggers or by
-- the first count, and never by both.
LOCK TABLE :table IN SHARE ROW EXCLUSIVE MODE;
CREATE TRIGGER count_row AFTER INSERT OR DELETE ON :table FOR EACH ROW EXECUTE FUNCTION :schema.count_row();
CREATE TRIGGER count_move AFTER UPDATE ON :table FOR EACH ROW WHEN (OLD.video_id <> NEW.video_id)
    EXECUTE FUNCTION :schema.count_row();
