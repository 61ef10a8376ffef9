# shellcheck shell=bash
echo 'SELECT abalance FROM pgbench_accounts WHERE aid = 1;' >read.sql
echo 'UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = 1;' >write.sql
sql "CREATE TABLE orders (warehouse integer)"
echo 'INSERT INTO orders VALUES (:warehouse);' >orders.sql
