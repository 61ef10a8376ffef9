-- The plain way. It rewrites the table and its indexes, and nobody reads or writes until it is done.
ALTER TABLE video_counters ALTER COLUMN views TYPE bigint;
