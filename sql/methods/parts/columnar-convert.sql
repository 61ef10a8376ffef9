-- A columnar table takes no UPDATE or DELETE. Each transaction writes a stripe of its own, so load it in batches.
ALTER TABLE :table DROP CONSTRAINT video_views_pkey, SET ACCESS METHOD columnar;
