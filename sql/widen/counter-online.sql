-- Changes video_counters.views to bigint while writes go on. If it is interrupted, run it again.
-- The way back is counter-cancel.sql before the swap, and this file with -v type=integer after it.
--
--   psql -f counter-online.sql [-v lock_timeout=100ms] [-v batch=1000]
\ir helpers.sql
SELECT pg_temp.column_type('video_counters', 'views') = :'type'::regtype AS finished,
       pg_temp.column_type('video_counters', 'views_new') IS NULL AS fresh,
       :'type'::regtype <> 'bigint'::regtype AS narrowing \gset
\if :finished
\quit
\endif
\if :narrowing
-- Stops here if a value does not fit, before the trigger could make writes to its row fail.
SELECT min(views):::type AS lowest, max(views):::type AS highest FROM video_counters \gset
\endif

-- 1. A shadow column, which a trigger keeps equal in every row that is written.
\if :fresh
BEGIN;
CREATE FUNCTION video_counters_shadow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.views_new := NEW.views;
    RETURN NEW;
END $$;
CALL pg_temp.lock_briefly('video_counters', :'lock_timeout');
ALTER TABLE video_counters
    ADD COLUMN views_new :type,
    ADD CONSTRAINT views_copied CHECK (views_new IS NOT NULL AND views_new = views) NOT VALID;
-- Triggers fire in the order of their names, and this one must see what the others have set.
CREATE TRIGGER zz_shadow BEFORE INSERT OR UPDATE ON video_counters FOR EACH ROW
    WHEN (NEW.views_new IS DISTINCT FROM NEW.views) EXECUTE FUNCTION video_counters_shadow();
COMMIT;
\endif

-- 2. The other rows.
CALL pg_temp.backfill('video_counters', 'video_id', 'views', 'views_new', :batch, :'lock_timeout');

-- 3. Proof that every row was copied. It blocks no writer, and lets SET NOT NULL skip its scan.
ALTER TABLE video_counters VALIDATE CONSTRAINT views_copied;

-- 4. The swap, which changes only the catalog.
BEGIN;
CALL pg_temp.lock_briefly('video_counters', :'lock_timeout');
ALTER TABLE video_counters ALTER COLUMN views_new SET NOT NULL, ALTER COLUMN views_new SET DEFAULT 0;
ALTER TABLE video_counters DROP CONSTRAINT views_copied;
DROP FUNCTION video_counters_shadow() CASCADE;
CALL pg_temp.drop_bare_column('video_counters', 'views');
ALTER TABLE video_counters RENAME COLUMN views_new TO views;
COMMIT;
