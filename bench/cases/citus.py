"""Counters on a Citus coordinator with two workers, beside pgbench -M prepared, with 32 clients."""

from pathlib import Path

from ..harness import Bench
from ..server import local_server
from .engine import peer

SQL = Path(__file__).parents[2] / "sql" / "citus"

# The strategies' own statements.
OWN_SHARD = """
INSERT INTO peer.counter_shards AS shard (video_id, shard_id, views) VALUES (1, :client_id, 1)
ON CONFLICT (video_id, shard_id) DO UPDATE SET views = shard.views + excluded.views;
"""
RANDOM_SHARD = "\\set shard random(0, 15)" + OWN_SHARD.replace(":client_id", ":shard")
ONE_EVENT = r"""
\set sequence :sequence + 1
SELECT peer.count_view(:client_id, :sequence, 1, :client_id);
"""


def make_tables(bench: Bench, strategy: str) -> None:
    bench.server.sql("DROP SCHEMA IF EXISTS peer CASCADE")
    variables = ["-vON_ERROR_STOP=1", "-vschema=peer", "-vshards=2"]
    bench.program(bench.server.bin_dir / "psql", "-Xq", *variables, "-f", SQL / f"{strategy}.sql")


def compare(bench: Bench) -> None:
    load = ["--citus", "--duration", bench.seconds]
    ours, random, own = bench.against_pgbench(
        lambda: bench.stampede("run", "sharded", "--depth", 16, *load),
        peer(bench, "random.sql", RANDOM_SHARD),
        peer(bench, "own.sql", OWN_SHARD),
        before=lambda: make_tables(bench, "sharded"),
    )
    bench.faster("sharded --depth 16, against a random one of 16 shards", ours.per_second, random.per_second, 1)
    bench.faster("sharded --depth 16, against shard :client_id", ours.per_second, own.per_second, 1)
    ours, theirs = bench.against_pgbench(
        lambda: bench.stampede("run", "ledger", "--batch", 1000, *load),
        peer(bench, "event.sql", ONE_EVENT),
        before=lambda: make_tables(bench, "ledger"),
    )
    work = "ledger --batch 1000, against one event a transaction: views"
    bench.faster(work, ours.views_per_second, theirs.per_second, 30)


def run(bench: Bench) -> None:
    if not bench.server.sql("SELECT name FROM pg_available_extensions WHERE name = 'citus'"):
        print("  skipped: this PostgreSQL has no Citus; install it, or name one that has with STAMPEDE_PG_BIN")
        return
    with local_server("--citus") as coordinator:
        compare(bench.on(coordinator))
