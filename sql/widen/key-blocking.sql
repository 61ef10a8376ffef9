-- The plain way. It rewrites both tables and their indexes, and nobody reads or writes until it is done.
-- If the sequence or the referencing column stays integer, inserts still overflow.
BEGIN;
-- In the order of a new comment, which locks its own table and then checks its video. The other order deadlocks.
LOCK TABLE comments, videos;
ALTER TABLE videos ALTER COLUMN id TYPE bigint;
ALTER TABLE comments ALTER COLUMN video_id TYPE bigint;
ALTER SEQUENCE videos_id_seq AS bigint;
COMMIT;
