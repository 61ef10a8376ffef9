# shellcheck shell=bash
posts postgres
sql "CREATE TABLE accounts AS SELECT 42::bigint AS id, 1000000::bigint AS balance"
