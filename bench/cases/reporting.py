"""What sampling, progress and the page cost, and that a long run stays small."""

import json
from statistics import median

from ..harness import Bench, figure
from ..programs import BIN

LOAD = ["run", "sharded", "--depth", 16]
BARE = ["--no-sampling", "--no-progress"]


def throughput(bench: Bench) -> None:
    """Runs differ by more than the target, so each is held against its neighbour, in both orders."""
    page = ["--html", bench.folder / "page.html"]

    def rate(*options: object) -> float:
        bench.server.sql("CHECKPOINT")
        return bench.stampede(*LOAD, "--duration", bench.seconds, *options).per_second

    costs = []
    for _ in range(bench.rounds):
        full, bare, bare_again, full_again = rate(*page), rate(*BARE), rate(*BARE), rate(*page)
        costs += [100 * (1 - full / bare), 100 * (1 - full_again / bare_again)]
    detail = f"{len(costs)} pairs, from {figure(min(costs))}% to {figure(max(costs))}%"
    bench.row("throughput lost to sampling, progress and --html", median(costs), "%", at_most=2, detail=detail)


def sampler(bench: Bench, clients: int) -> None:
    """With next to no load, what the server spends on statements beyond a bare run is the sampler's."""

    def active_ms(*options: object) -> float:
        total = "SELECT active_time FROM pg_stat_database WHERE datname = current_database()"
        before = float(bench.server.sql(total))
        bench.stampede("run", "hot-row", "--clients", clients, "--rate", 1, "--duration", seconds, *options)
        bench.server.sql("SELECT pg_sleep(0.2)")
        return float(bench.server.sql(total)) - before

    seconds = 2 * bench.seconds
    share = (active_ms() - active_ms(*BARE)) / (10 * seconds)
    bench.row(f"server time spent on sampling {clients:,} clients, of one core", share, "%", at_most=2)


def long_run(bench: Bench) -> None:
    seconds = max(10, 5 * bench.seconds)
    measure = bench.stampede(*LOAD, "--duration", seconds, watch_memory=True)
    bench.row(f"memory growth in the second half of {seconds} s", measure.usage.late_growth_mb, " MB", at_most=1)

    # A timeline stops growing at 1,024 samples, so this is as large as any run's can be.
    (run,) = measure.runs
    run["timeline"] = [run["timeline"][i % seconds] | {"start_s": 64 * i, "length_s": 64} for i in range(1024)]
    for count in (1, 100):
        saved = bench.script("long.json", json.dumps({"format": 1, "runs": [run] * count}))
        page = bench.program(BIN / "stampede", "report", saved, "--html", "-").output
        work = f"the page for {count} x that run, tiled out to 18 hours"
        bench.row(work, len(page.encode()) / 1e6, " MB", at_most=2)


def run(bench: Bench) -> None:
    throughput(bench)
    sampler(bench, 32)
    sampler(bench, 1000)
    long_run(bench)
