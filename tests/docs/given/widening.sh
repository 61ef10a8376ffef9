# shellcheck shell=bash
posts shop
createdb --template shop shop_copy
mkdir widen
echo 'ALTER TABLE posts ALTER likes TYPE bigint;' >widen/likes-online.sql
