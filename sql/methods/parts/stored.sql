WITH RECURSIVE tree(oid) AS (
    SELECT :'table'::regclass::oid
    UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
SELECT format('%s is a view or a foreign table, and has no pages of its own', oid::regclass)
FROM tree JOIN pg_class USING (oid)
WHERE relkind IN ('v', 'f')
LIMIT 1;
