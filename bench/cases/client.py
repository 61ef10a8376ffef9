"""What the client itself costs: CPU a transaction at full depth, where it goes, and how punctual a paced send is."""

import re
import shutil
from collections import Counter

from ..harness import Bench, figure
from ..programs import BIN, Failure

# Few connections, so that each read and write carries many transactions.
CLIENTS = 4
DEPTH = 256
FULL_DEPTH = ["-c", CLIENTS, "--depth", DEPTH]
ONE = "SELECT 1;\n"
PARTS = {"kernel": "[kernel.kallsyms]", "libpq": "libpq.so", "libc": "libc.so"}


def profile(bench: Bench, work: str, *command: object) -> None:
    """Sorts perf's samples by the file that their code is in. The library is linked into the program."""
    if not shutil.which("perf"):
        print(f"  SKIPPED: the profile of {work} needs perf")
        return
    data = bench.folder / "perf.data"
    bench.program("perf", "record", "-q", "-e", "cpu-clock", "-F", 5000, "-o", data, "--", *command)
    report = bench.program("perf", "report", "-i", data, "--stdio", "--sort", "dso", "-q").output
    shares: Counter[str] = Counter()
    for share, place in re.findall(r"([\d.]+)%\s+(\S+)", report):
        part = next((name for name, start in PARTS.items() if place.startswith(start)), "other")
        shares["own" if place in ("stampede", "scenario") else part] += round(float(share) * 100)
    if not shares["own"]:
        raise Failure(f"perf saw none of Stampede's code:\n{report}")
    if not shares["kernel"]:
        print(f"  SKIPPED: the profile of {work} needs kernel.perf_event_paranoid below 2")
        return
    rest = ", ".join(f"{part} {shares[part] / 100:.0f}%" for part in (*PARTS, "other"))
    bench.row(f"own code's share of client CPU: {work}", shares["own"] / 100, "%", at_most=20, detail=rest)


def select_one(bench: Bench, load: list[object]) -> None:
    one = ["-f", bench.script("one.sql", ONE)]
    by_hand, depth = bench.by_hand(ONE, DEPTH)
    mine, plain, hand = bench.against_pgbench(
        lambda: bench.stampede("pgbench", *load, *one, *FULL_DEPTH),
        [*load, *one, "-c", 32],
        [*load, "-c", CLIENTS, "-f", by_hand],
    )
    bench.faster("SELECT 1 at full depth, against plain pgbench", mine.per_second, plain.per_second, None)
    bench.cheaper("  client CPU a transaction", mine, plain, 0.1)
    hand = hand.times(depth)
    bench.faster(f"  against the script pipelined by hand, {depth} deep", mine.per_second, hand.per_second, 1)
    bench.cheaper("  client CPU a transaction", mine, hand, None)
    profile(bench, "SELECT 1", BIN / "stampede", "pgbench", *load, *one, *FULL_DEPTH)


def punctuality(bench: Bench, load: list[object]) -> None:
    arguments = [*load, "-c", 32, "-R", 10_000, "-f", bench.script("one.sql", ONE)]
    mine, theirs = bench.alternate(lambda: bench.stampede("pgbench", *arguments), lambda: bench.pgbench(*arguments))
    lag = mine.runs[0]["lag_ms"]
    their_mean = re.search(r"schedule lag: avg ([\d.]+)", theirs.usage.output)
    if not their_mean:
        raise Failure(f"pgbench gave no lag:\n{theirs.usage.output}")
    detail = f"p99 {figure(lag['p99'] * 1000)} us; mean {figure(lag['mean'] * 1000)} us"
    detail += f" against pgbench's {figure(float(their_mean[1]) * 1000)} us"
    bench.row("at 10,000/s, from due to sent: median", lag["p50"] * 1000, " us", at_most=100, detail=detail)


def run(bench: Bench) -> None:
    load: list[object] = ["-n", "-M", "prepared", "-T", bench.seconds]
    select_one(bench, load)
    punctuality(bench, load)
    bench.program(BIN / "stampede", "pgbench", "-i", "-s", 10)
    profile(bench, "select-only", BIN / "stampede", "pgbench", *load, "-S", *FULL_DEPTH)
    profile(bench, "a lambda", BIN / "bench" / "scenario", "lambda", CLIENTS, 1, DEPTH, bench.seconds, 1_000_000)
    profile(bench, "sharded", BIN / "stampede", "run", "sharded", "--depth", 64, "--duration", f"{bench.seconds}s")
    bench.program(BIN / "stampede", "pgbench", "-i", "-I", "d")
