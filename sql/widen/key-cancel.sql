-- Undoes key-online.sql at any point before its swap. At other times it changes nothing.
\ir helpers.sql
BEGIN;
CALL pg_temp.lock_briefly('comments, videos', :'lock_timeout');
DROP FUNCTION IF EXISTS videos_shadow(), comments_shadow() CASCADE;
ALTER TABLE comments DROP COLUMN IF EXISTS video_id_new;
ALTER TABLE videos DROP COLUMN IF EXISTS id_new;
COMMIT;
