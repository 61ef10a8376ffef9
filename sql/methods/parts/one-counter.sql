\ir ../../strategies/hot-row.sql
\ir on-truncate.sql

-- A move locks its two counters in the order of their keys, so that opposite moves cannot deadlock.
CREATE FUNCTION :schema.count_row() RETURNS trigger LANGUAGE plpgsql SET search_path = :schema, pg_temp AS $$
BEGIN
    INSERT INTO video_counters AS counter (video_id, views)
    SELECT * FROM (VALUES (NEW.video_id, 1), (OLD.video_id, -1)) AS change (video_id, views)
    WHERE video_id IS NOT NULL ORDER BY video_id
    ON CONFLICT (video_id) DO UPDATE SET views = counter.views + excluded.views;
    RETURN NULL;
END $$;
