"""sysbench's point select and indexed update, beside the same statements in Stampede and pgbench, with 32 clients."""

import re
import shutil

from ..harness import Bench, Measure
from ..programs import Failure

ROWS = 100_000
CLIENTS = 32
DEPTH = 32
STATEMENTS = {
    "oltp_point_select": "SELECT c FROM sbtest1 WHERE id = :id",
    "oltp_update_index": "UPDATE sbtest1 SET k = k + 1 WHERE id = :id",
}


def sysbench(bench: Bench, test: str, *arguments: object) -> list[object]:
    # With no password of its own it uses PGPASSWORD.
    names = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "db": "PGDATABASE"}
    login = [f"--pgsql-{name}={bench.server.environment[variable]}" for name, variable in names.items()]
    return ["sysbench", test, "--db-driver=pgsql", *login, f"--table-size={ROWS}", "--rand-type=uniform", *arguments]


def measure(bench: Bench, test: str) -> Measure:
    usage = bench.program(*sysbench(bench, test, f"--threads={CLIENTS}", f"--time={bench.seconds}", "run"))
    found = re.search(r"transactions: +(\d+) +\(([\d.]+) per sec", usage.output)
    if not found:
        raise Failure(f"sysbench gave no rate:\n{usage.output}")
    return Measure(float(found[2]), int(found[1]), usage)


def compare(bench: Bench, test: str) -> None:
    script = bench.script("sysbench.sql", f"\\set id random(1, {ROWS})\n{STATEMENTS[test]};\n")
    clients = ["-n", "-M", "prepared", "-c", CLIENTS, "-f", script]
    threads = bench.faster_threads(*clients, "-T", 1)
    load = [*clients, "-T", bench.seconds]
    theirs, *others = bench.alternate(
        lambda: measure(bench, test),
        lambda: bench.stampede("pgbench", *load, "-j", threads),
        lambda: bench.stampede("pgbench", *load, "--depth", DEPTH),
        lambda: bench.pgbench(*load, "-j", threads),
    )
    for name, other in zip(["Stampede", f"Stampede --depth {DEPTH}", "pgbench"], others):
        bench.faster(f"{test}: {name}, against sysbench", other.per_second, theirs.per_second, None)
        bench.cheaper("  client CPU a transaction", other, theirs, None)


def run(bench: Bench) -> None:
    if not shutil.which("sysbench"):
        print("  skipped: install sysbench")
        return
    bench.program(*sysbench(bench, "oltp_common", "prepare"))
    bench.server.sql("VACUUM ANALYZE sbtest1")
    for test in STATEMENTS:
        compare(bench, test)
    bench.server.sql("DROP TABLE sbtest1")
