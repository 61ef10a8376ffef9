-- Creating Citus changes a server's settings, so that is left to its owner.
SELECT 'it needs a Citus cluster: add --citus for a throwaway one, or name a coordinator with --dsn'
WHERE NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus');
