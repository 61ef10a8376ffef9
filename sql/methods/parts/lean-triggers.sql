-- As row-triggers.sql, with a function for each kind of write.
LOCK TABLE :table IN SHARE ROW EXCLUSIVE MODE;
CREATE TRIGGER count_insert AFTER INSERT ON :table FOR EACH ROW EXECUTE FUNCTION :schema.count_insert();
CREATE TRIGGER count_delete AFTER DELETE ON :table FOR EACH ROW EXECUTE FUNCTION :schema.count_delete();
CREATE TRIGGER count_move AFTER UPDATE ON :table FOR EACH ROW WHEN (OLD.video_id <> NEW.video_id)
    EXECUTE FUNCTION :schema.count_move();
