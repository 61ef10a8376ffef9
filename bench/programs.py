"""Runs a program and measures what it used."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BIN = Path(os.environ.get("STAMPEDE_BUILD", "build")).resolve() / "bin"


class Failure(Exception):
    """A measurement that could not be made."""


@dataclass(frozen=True)
class Usage:
    output: str
    seconds: float
    cpu_seconds: float
    # Resident memory twice a second, if it was watched.
    memory_mb: Sequence[float]

    @property
    def late_growth_mb(self) -> float:
        """By how much the most memory of the second half passes that of the first."""
        half = len(self.memory_mb) // 2
        return max(self.memory_mb[half:]) - max(self.memory_mb[:half])


def resident_mb(pid: int) -> float:
    kilobytes = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, text=True).stdout
    return int(kilobytes.strip() or 0) / 1024


@contextmanager
def twice_a_second(look: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            look()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def execute(
    command: Sequence[object],
    environment: Mapping[str, str],
    watch_memory: bool = False,
    watch: Callable[[int], object] = lambda pid: None,
) -> Usage:
    """Raises Failure unless the program succeeds, so that a run with a wrong count gives no figure."""
    words = [str(word) for word in command]
    memory: list[float] = []

    def look() -> None:
        watch(child.pid)
        if watch_memory:
            memory.append(resident_mb(child.pid))

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.monotonic()
        child = subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        with twice_a_second(look):
            _, status, used = os.wait4(child.pid, 0)
            seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode != 0:
            raise Failure(f"{' '.join(words)} ended with status {child.returncode}:\n{err.read()[-2000:]}")
        return Usage(out.read(), seconds, used.ru_utime + used.ru_stime, [size for size in memory if size])


@contextmanager
def serving(name: str, *arguments: object, lines: int) -> Iterator[list[str]]:
    """Keeps one of bench/'s programs running, and gives the lines that it prints once it is ready."""
    command = [str(word) for word in (BIN / "bench" / name, *arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as keeper:
        assert keeper.stdout
        printed = [keeper.stdout.readline().strip() for _ in range(lines)]
        if not all(printed):
            raise Failure(f"the throwaway {name} did not start")
        yield printed
