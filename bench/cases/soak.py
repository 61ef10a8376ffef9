"""The ledger on 500 connections, with readers, through crashes and killed connections. It runs only when named."""

import os
from contextlib import suppress
from itertools import cycle
from statistics import median

from ..harness import Bench, Measure, figure
from ..programs import BIN, Failure, execute

LOAD = ["run", "ledger", "--clients", 500, "--rate", 2000, "--keys", 1000, "--readers", 4, "--read-rate", 100]


def faults(seconds: int) -> list[str]:
    gap = max(10, seconds // 60)
    return [f"--at={at}s:{fault}" for at, fault in zip(range(gap, seconds, gap), cycle(["crash", "kill-connections"]))]


def flat(bench: Bench, what: str, samples: list[float], unit: str, at_most: float) -> None:
    """Medians, since a fault closes every connection for a moment. The first quarter is the warm-up."""
    quarter = len(samples) // 4
    early, late = median(samples[quarter : 2 * quarter]), median(samples[-quarter:])
    detail = f"from {figure(early)}{unit} to {figure(late)}{unit}; at most {figure(max(samples))}{unit}"
    bench.row(f"{what}: growth from the second quarter to the last", late - early, unit, at_most=at_most, detail=detail)


def run(bench: Bench) -> None:
    if not os.path.isdir("/proc/self/fd"):
        print("  skipped: it counts descriptors and threads in Linux's /proc")
        return
    counts: dict[str, list[float]] = {"fd": [], "task": []}

    def count(pid: int) -> None:
        with suppress(OSError):
            for folder, samples in counts.items():
                samples.append(len(os.listdir(f"/proc/{pid}/{folder}")))

    seconds = round(60 * bench.minutes)
    command = [BIN / "stampede", *LOAD, "--duration", seconds, *faults(seconds), "--json", "-"]
    # Only a server of its own may be crashed.
    soak = Measure.of_json(execute(command, bench.server.own_server_environment, watch_memory=True, watch=count))
    (report,) = soak.runs
    if report["verdict"] != "pass":
        raise Failure(f"the verdict is {report['verdict']}: {report['verdict_detail']}")

    views, transactions = report["views"], report["transactions"]
    detail = f"{len(report['events'])} faults, {transactions['resent']:,} resends"
    bench.row(f"{bench.minutes:g} minutes: views acknowledged", views["acknowledged"], "", detail=detail)
    wrong = abs(views["recorded"] - views["acknowledged"]) + views["unknown"]
    bench.row("views lost, doubled or unknown", wrong, "", at_most=0, detail=f"verdict {report['verdict']}")
    flat(bench, "memory", list(soak.usage.memory_mb), " MB", 2)
    flat(bench, "descriptors", counts["fd"], "", 0)
    flat(bench, "threads", counts["task"], "", 0)
