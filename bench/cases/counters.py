"""Every counter strategy side by side, two billion views through crashes, and the memory of a large check."""

import re

from ..harness import Bench, Measure, figure
from ..programs import BIN, Failure

LOADS: list[list[object]] = [
    ["hot-row"],
    ["sharded"],
    ["sharded", "--depth", 16],
    ["queued"],
    ["queued", "--depth", 16],
    ["ledger"],
    ["ledger", "--depth", 16],
    ["ledger", "--batch", 1000],
    ["buffered"],
]
KEYS: list[tuple[str, list[object]]] = [
    ("one counter", []),
    ("100,000 counters, zipf 0.99", ["--keys", 100_000, "--zipf", 0.99]),
]
HOT_ROW = """
DROP TABLE IF EXISTS video_counters;
CREATE TABLE video_counters (video_id bigint PRIMARY KEY, views bigint NOT NULL);
INSERT INTO video_counters VALUES (1, 0);
"""


def describe(measure: Measure) -> str:
    report = measure.runs[0]
    reads = next(group for group in report["groups"] if group["name"] == "readers")["latency_ms"]["p50"]
    words = [
        f"{figure(measure.per_second)} tx/s",
        f"write p99 {figure(report['latency_ms']['p99'])} ms",
        f"read p50 {figure(reads)} ms",
    ]
    words += [f"lag {figure(each['value'])} ms" for each in report["metrics"] if each["name"] == "mean queue lag"]
    return ", ".join(words)


def strategies(bench: Bench) -> None:
    for title, keys in KEYS:
        for load in LOADS:
            bench.server.sql("CHECKPOINT")
            measure = bench.stampede(
                "run", *load, *keys, "--readers", 1, "--read-rate", 20, "--duration", bench.seconds
            )
            work = f"{' '.join(map(str, load))}, {title}: views"
            bench.row(work, measure.views_per_second, "/s", detail=describe(measure))


def billion(bench: Bench) -> None:
    bench.server.sql(HOT_ROW)
    script = bench.script("hot.sql", "UPDATE video_counters SET views = views + 1 WHERE video_id = 1;")
    common = ["-n", "-M", "prepared", "-T", bench.seconds, "-f", script]
    rates = {
        clients: max(
            bench.pgbench(*common, "-c", clients, "-j", min(threads, clients)).per_second for threads in (1, 2)
        )
        for clients in (32, 1)
    }
    bench.server.sql("DROP TABLE video_counters")

    usage = bench.program(BIN / "examples" / "billion_views")
    found = re.search(r"stored (\d+), at (\d+) views/s", usage.output)
    if not found:
        raise Failure(f"billion_views gave no rate:\n{usage.output}")
    bench.faster("billion_views, against 32 clients on a hot row: views", int(found[2]), rates[32], 10_000)
    bench.faster("  against 1 client on a hot row", int(found[2]), rates[1], None)
    bench.row(f"  time for {int(found[1]):,} views, with four crashes", usage.seconds, " s")


def large_check(bench: Bench) -> None:
    def most_memory(events: int) -> float:
        command = ["run", "ledger", "--batch", 1000, "--clients", 8, "--events", events]
        return max(bench.stampede(*command, watch_memory=True).usage.memory_mb)

    small, large = most_memory(1_000_000), most_memory(10_000_000)
    detail = f"{figure(large)} MB for the whole program, against {figure(small)} MB"
    bench.row(
        "10M ledger events, loaded and checked: memory beyond 1M's", large - small, " MB", at_most=3, detail=detail
    )


def run(bench: Bench) -> None:
    strategies(bench)
    billion(bench)
    large_check(bench)
