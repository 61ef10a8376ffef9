-- Changes the serial key videos.id to bigint while writes go on, with its sequence and with comments.video_id, which
-- refers to it. If it is interrupted, run it again.
-- The way back is key-cancel.sql before the swap, and this file with -v type=integer after it.
--
--   psql -f key-online.sql [-v lock_timeout=100ms] [-v batch=1000]
\ir helpers.sql
SELECT pg_temp.column_type('videos', 'id') = :'type'::regtype AS finished,
       pg_temp.column_type('videos', 'id_new') IS NULL AS fresh,
       :'type'::regtype <> 'bigint'::regtype AS narrowing \gset
\if :finished
\quit
\endif
\if :narrowing
-- Stops here if a key does not fit, before the triggers could make writes fail.
SELECT min(id):::type AS lowest, max(id):::type AS highest FROM videos \gset
SELECT last_value:::type AS latest FROM videos_id_seq \gset
\endif

-- 1. Shadow columns, which triggers keep equal in every row that is written.
\if :fresh
BEGIN;
CREATE FUNCTION videos_shadow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.id_new := NEW.id;
    RETURN NEW;
END $$;
CREATE FUNCTION comments_shadow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.video_id_new := NEW.video_id;
    RETURN NEW;
END $$;
-- In the order of a new comment, which locks its own table and then checks its video.
CALL pg_temp.lock_briefly('comments, videos', :'lock_timeout');
ALTER TABLE videos
    ADD COLUMN id_new :type,
    ADD CONSTRAINT id_copied CHECK (id_new IS NOT NULL AND id_new = id) NOT VALID;
ALTER TABLE comments
    ADD COLUMN video_id_new :type,
    ADD CONSTRAINT video_id_copied CHECK (video_id_new IS NOT NULL AND video_id_new = video_id) NOT VALID;
-- Triggers fire in the order of their names, and these must see what the others have set.
CREATE TRIGGER zz_shadow BEFORE INSERT OR UPDATE ON videos FOR EACH ROW
    WHEN (NEW.id_new IS DISTINCT FROM NEW.id) EXECUTE FUNCTION videos_shadow();
CREATE TRIGGER zz_shadow BEFORE INSERT OR UPDATE ON comments FOR EACH ROW
    WHEN (NEW.video_id_new IS DISTINCT FROM NEW.video_id) EXECUTE FUNCTION comments_shadow();
COMMIT;
\endif

-- 2. The other rows. This comes before the unique index, with which each batch would block comments on its videos.
CALL pg_temp.backfill('videos', 'id', 'id', 'id_new', :batch, :'lock_timeout');
CALL pg_temp.backfill('comments', 'id', 'video_id', 'video_id_new', :batch, :'lock_timeout');

-- 3. Indexes. An interrupted build leaves an invalid one, which IF NOT EXISTS would accept.
SELECT format('DROP INDEX CONCURRENTLY %s', indexrelid::regclass) FROM pg_index
WHERE indexrelid IN (to_regclass('videos_id_new'), to_regclass('comments_video_id_new')) AND NOT indisvalid \gexec
CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS videos_id_new ON videos (id_new);
CREATE INDEX CONCURRENTLY IF NOT EXISTS comments_video_id_new ON comments (video_id_new);

-- 4. The new foreign key, at first only for new rows.
SELECT count(*) = 0 AS unlinked FROM pg_constraint
WHERE conrelid = 'comments'::regclass AND conname = 'comments_video_id_new_fkey' \gset
\if :unlinked
BEGIN;
CALL pg_temp.lock_briefly('comments, videos', :'lock_timeout');
ALTER TABLE comments
    ADD CONSTRAINT comments_video_id_new_fkey FOREIGN KEY (video_id_new) REFERENCES videos (id_new) NOT VALID;
COMMIT;
\endif

-- 5. Proof that every row was copied and has its video. It blocks no writer, and lets SET NOT NULL skip its scan.
ALTER TABLE videos VALIDATE CONSTRAINT id_copied;
ALTER TABLE comments VALIDATE CONSTRAINT video_id_copied;
ALTER TABLE comments VALIDATE CONSTRAINT comments_video_id_new_fkey;

-- 6. The swap, which changes only the catalog.
BEGIN;
CALL pg_temp.lock_briefly('comments, videos', :'lock_timeout');
DROP FUNCTION videos_shadow(), comments_shadow() CASCADE;

ALTER TABLE comments ALTER COLUMN video_id_new SET NOT NULL;
ALTER TABLE comments DROP CONSTRAINT video_id_copied, DROP CONSTRAINT comments_video_id_fkey;
DROP INDEX comments_video_id;
CALL pg_temp.drop_bare_column('comments', 'video_id');
ALTER TABLE comments RENAME COLUMN video_id_new TO video_id;
ALTER TABLE comments RENAME CONSTRAINT comments_video_id_new_fkey TO comments_video_id_fkey;
ALTER INDEX comments_video_id_new RENAME TO comments_video_id;

ALTER TABLE videos ALTER COLUMN id_new SET NOT NULL, ALTER COLUMN id_new SET DEFAULT nextval('videos_id_seq');
ALTER TABLE videos DROP CONSTRAINT id_copied, DROP CONSTRAINT videos_pkey;
ALTER TABLE videos ADD CONSTRAINT videos_pkey PRIMARY KEY USING INDEX videos_id_new;
ALTER SEQUENCE videos_id_seq AS :type OWNED BY videos.id_new;
CALL pg_temp.drop_bare_column('videos', 'id');
ALTER TABLE videos RENAME COLUMN id_new TO id;
COMMIT;

-- The planner knows nothing of the new columns yet.
ANALYZE videos (id), comments (video_id);
