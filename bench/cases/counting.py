"""The best exact kept count beside count(*) on 10M rows, and the time and memory of `stampede count`."""

from statistics import median

from ..harness import Bench, figure

SCANS = ["sequential", "parallel"]
KEPT = ["slot-trigger", "statement-trigger", "rollup-tail"]


def run(bench: Bench) -> None:
    methods = (SCANS + KEPT) * bench.rounds
    large = bench.stampede("count", *methods, "--rows", "10M", "--duration", bench.seconds, watch_memory=True)

    def middle(method: str, key: str) -> float:
        return float(median(run["count"][key] for run in large.runs if run["name"] == method))

    scan_ms = min(middle(method, "read_p50_ms") for method in SCANS)

    def speed_up(method: str) -> float:
        return scan_ms / middle(method, "read_p50_ms")

    # One method has to meet both targets.
    best = max(KEPT, key=lambda method: min(speed_up(method) / 1000, middle(method, "write_share") / 0.8))
    for method in KEPT:
        bench.row(
            f"{method}: read, against the faster count(*)",
            speed_up(method),
            "x",
            at_least=1000 if method == best else None,
            detail=f"{figure(middle(method, 'read_p50_ms'))} ms against {figure(scan_ms)} ms",
        )
        bench.row(
            "  writes, of the bare table's",
            100 * middle(method, "write_share"),
            "%",
            at_least=80 if method == best else None,
            detail=f"of {figure(middle(method, 'bare_per_second'))}/s",
        )

    default = bench.stampede("count", watch_memory=True)
    measured = sum("skipped" not in run["count"] for run in default.runs)
    bench.row("the default run", default.usage.seconds, " s", at_most=120, detail=f"{measured} methods on 1M rows")
    at_1m, at_10m = max(default.usage.memory_mb), max(large.usage.memory_mb)
    detail = f"{figure(at_10m)} MB against {figure(at_1m)} MB"
    bench.row("client memory at 10M rows, beyond that at 1M", at_10m - at_1m, " MB", at_most=2, detail=detail)
