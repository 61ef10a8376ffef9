# shellcheck shell=bash
createdb db
posts db
cp like.sql my.sql
saved before.json sharded
saved after.json sharded
