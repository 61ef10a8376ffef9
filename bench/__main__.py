"""Measures Stampede beside its peers on a throwaway server. A missed target is shown; only a failed run is an error."""

import argparse
import importlib
import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from . import cases
from .harness import Bench
from .programs import BIN, Failure
from .server import local_server


def read_arguments(known: dict[str, ModuleType]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="names:\n" + "\n".join(f"  {name:<12} {case.__doc__}" for name, case in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="what to measure; the default is all but soak")
    parser.add_argument("--seconds", type=int, default=4, help="the length of a run (default 4)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each, of which the median counts (default 3)")
    parser.add_argument("--minutes", type=float, default=30, help="the length of the soak (default 30)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    if min(arguments.seconds, arguments.rounds) < 1:
        parser.error("--seconds and --rounds start at 1")
    if not 0.25 <= arguments.minutes <= 1440:
        parser.error("--minutes is from 0.25 to 1440")
    return arguments


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    known = {name: importlib.import_module(f"{cases.__name__}.{name}") for name in names}
    arguments = read_arguments(known)
    failed = 0
    with local_server() as server, tempfile.TemporaryDirectory() as folder:
        bench = Bench(server, Path(folder), arguments.seconds, arguments.rounds, arguments.minutes)
        version = bench.program(BIN / "stampede", "--version").output.strip()
        print(f"{version}, PostgreSQL {server.sql('SHOW server_version')}, {os.cpu_count()} {platform.machine()} cores")
        print(f"Each figure is the median of {bench.rounds} alternating runs of {bench.seconds} s.")
        for name in arguments.names or [name for name in known if name != "soak"]:
            print(f"\n{name}: {known[name].__doc__}", flush=True)
            try:
                known[name].run(bench)
            except Failure as failure:
                print(f"  FAILED: {failure}", flush=True)
                failed += 1
        print(f"\n{bench.targets.count(True)} targets met, {bench.targets.count(False)} missed; {failed} cases failed")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
