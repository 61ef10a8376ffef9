"""How soon the load resumes after a crash, and how long a widening stalls writes."""

from ..harness import Bench, figure
from ..programs import BIN


def resuming(bench: Bench) -> None:
    lines = bench.program(BIN / "bench" / "resume", bench.rounds).output.splitlines()
    first, last = (max(float(line.split()[column]) for line in lines) for column in (0, 1))
    work = f"from ready to the first write, worst of {len(lines)} crashes"
    bench.row(work, first, " ms", at_most=250)
    bench.row("  until all 32 clients have written", last, " ms")


def widening(bench: Bench, work: str, at_least: float | None, *arguments: object) -> None:
    blocking, online = bench.stampede("widen", *arguments).runs
    stalls = [run["longest_stall_ms"] for run in (blocking, online)]
    times = [run["events"][0]["length_s"] for run in (blocking, online)]
    detail = (
        f"{figure(stalls[0])} ms against {figure(stalls[1])} ms; took {figure(times[0])} s and {figure(times[1])} s"
    )
    bench.row(f"{work}: plain stall over online, one run", stalls[0] / stalls[1], "x", at_least=at_least, detail=detail)


def run(bench: Bench) -> None:
    resuming(bench)
    widening(bench, "widen --rows 5M", 20, "--rows", "5M")
    widening(bench, "widen --primary-key", None, "--primary-key")
