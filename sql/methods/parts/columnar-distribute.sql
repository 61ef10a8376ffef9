\ir columnar-convert.sql
-- Each shard then holds all the rows of its viewers.
SELECT create_distributed_table(:'table', 'viewer_id', colocate_with => 'none');
