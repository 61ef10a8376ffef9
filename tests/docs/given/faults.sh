# shellcheck shell=bash
posts shop
echo 'CREATE TABLE notes (id bigint);' >migration.sql
# Clients see a failover as the loss of their connections.
cat >failover.sh <<'END'
#!/bin/sh
psql -c "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'shop' AND query LIKE 'UPDATE%'"
END
chmod +x failover.sh
