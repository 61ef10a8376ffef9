"""Runs a program and measures what it used."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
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


def resident_mb(pid: int) -> float:
    kilobytes = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, text=True).stdout
    return int(kilobytes.strip() or 0) / 1024


def execute(command: Sequence[object], environment: Mapping[str, str], watch_memory: bool = False) -> Usage:
    """Raises Failure unless the program succeeds, so that a run with a wrong count gives no figure."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.monotonic()
        child = subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        memory = []
        while True:
            pid, status, used = os.wait4(child.pid, os.WNOHANG if watch_memory else 0)
            if pid:
                break
            memory.append(resident_mb(child.pid))
            time.sleep(0.5)
        seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode != 0:
            raise Failure(f"{' '.join(words)} ended with status {child.returncode}:\n{err.read()[-2000:]}")
        return Usage(out.read(), seconds, used.ru_utime + used.ru_stime, [size for size in memory if size])
