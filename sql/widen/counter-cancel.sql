-- Undoes counter-online.sql at any point before its swap. At other times it changes nothing.
\ir helpers.sql
BEGIN;
CALL pg_temp.lock_briefly('video_counters', :'lock_timeout');
DROP FUNCTION IF EXISTS video_counters_shadow() CASCADE;
ALTER TABLE video_counters DROP COLUMN IF EXISTS views_new;
COMMIT;
