"""Ring look-ups beside uhashring, and the client's cost of routing over three servers."""

import sys
from contextlib import ExitStack
from statistics import median

from ..harness import Bench
from ..programs import BIN, Failure
from ..server import local_server

# The same work as bench/ring_lookups.cpp.
UHASHRING = """
import time, uhashring
look_up = uhashring.HashRing(["pgshard1", "pgshard2", "pgshard3"]).get_node
keys = [str(key) for key in range(1_000_000)]
start = time.perf_counter()
owners = list(map(look_up, keys))
print(len(keys) / (time.perf_counter() - start), owners.count("pgshard1"))
"""


def python_with_uhashring(bench: Bench) -> str | None:
    # Debian's package serves only Debian's Python.
    for python in (sys.executable, "/usr/bin/python3"):
        try:
            bench.program(python, "-c", "import uhashring")
            return python
        except (Failure, FileNotFoundError):
            pass
    return None


def look_ups(bench: Bench) -> None:
    python = python_with_uhashring(bench)
    if not python:
        print("  skipped: look-ups against uhashring; install python3-uhashring")
        return
    commands = [(BIN / "bench" / "ring_lookups", 1), (python, "-c", UHASHRING)]
    rounds = [[bench.program(*command).output.split() for command in commands] for _ in range(bench.rounds)]
    if any(ours[1] != theirs[1] for ours, theirs in rounds):
        raise Failure("HashRing and uhashring place the keys differently")
    ours, theirs = (median(float(run[0]) for run in runs) for runs in zip(*rounds))
    bench.faster("ring look-ups, against uhashring", ours, theirs, 5)


def routing(bench: Bench) -> None:
    with ExitStack() as stack:
        ring = [bench.server, stack.enter_context(local_server()), stack.enter_context(local_server())]
        # A command line is public, so the passwords go in a file.
        logins = [server.environment for server in ring]
        passwords = bench.script("pgpass", "".join(f"*:{of['PGPORT']}:*:*:{of['PGPASSWORD']}\n" for of in logins))
        passwords.chmod(0o600)
        dsns = [f"--dsn=port={of['PGPORT']} passfile='{passwords}'" for of in logins]
        # PGPASSWORD would come before the file.
        keyless = bench.on(bench.server.by(password=""))
        # Three servers commit in smaller groups than one, which wakes the client more often. Three databases do not.
        for name in ("second", "third"):
            bench.server.sql(f"CREATE DATABASE {name}")
            stack.callback(bench.server.sql, f"DROP DATABASE {name}")
        databases = [dsns[0], f"{dsns[0]} dbname=second", f"{dsns[0]} dbname=third"]
        for depth in (1, 16):
            load = ["run", "sharded", "--keys", 1000, "--depth", depth, "--duration", bench.seconds]
            # 48 connections either way, since --clients is for each server.
            three, alike, one = bench.alternate(
                lambda: keyless.stampede(*load, "--clients", 16, *dsns),
                lambda: keyless.stampede(*load, "--clients", 16, *databases),
                lambda: keyless.stampede(*load, "--clients", 48, dsns[0]),
            )
            bench.cheaper(f"three servers against one, depth {depth}: client CPU a transaction", three, one, 1.1)
            bench.cheaper("  three databases of one server: the routing alone", alike, one, 1.1)


def run(bench: Bench) -> None:
    look_ups(bench)
    routing(bench)
