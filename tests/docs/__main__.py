"""./dev docs [PAGE...]"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.programs import BIN

from . import programs
from .links import broken_links
from .markdown import Fault, Page, read_page
from .session import run_page


def run_pages(pages: list[Page], scratch: Path) -> list[str]:
    """Returns the faults."""
    prefix = scratch / "installed"
    subprocess.run(["cmake", "--install", BIN.parent, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
    cpp = [block for page in pages for block in page.blocks if block.is_run and block.language == "cpp"]
    built = programs.build(cpp, scratch / "programs", os.environ | {"CMAKE_PREFIX_PATH": str(prefix)})

    def check(page: Page) -> str:
        start = time.monotonic()
        try:
            left_out = run_page(page, built, scratch, prefix, BIN.parent)
        except Fault as fault:
            return str(fault)
        unmarked = [block for block in page.blocks if "skip" not in block.marker]
        lines = [f"SKIPPED: {block.place}: this PostgreSQL has no {block.marker['needs']}" for block in left_out]
        ran = f"{len(unmarked) - len(left_out)} of {len(page.blocks)} blocks ran"
        print("\n".join([f"{page.path}: {ran}, in {time.monotonic() - start:.0f} s", *lines]), flush=True)
        return ""

    with ThreadPoolExecutor(2) as pool:
        return list(filter(None, pool.map(check, [page for page in pages if any(b.is_run for b in page.blocks)])))


def main() -> int:
    paths = [Path(name) for name in sys.argv[1:]] or [*sorted(Path().glob("*.md")), *sorted(Path("docs").rglob("*.md"))]
    faults: list[str] = []
    pages: list[Page] = []
    for path in paths:
        try:
            pages.append(read_page(path))
            faults += broken_links(pages[-1])
        except (Fault, OSError) as fault:
            faults.append(str(fault))
    with tempfile.TemporaryDirectory(prefix="stampede-docs-") as scratch:
        try:
            faults += run_pages(pages, Path(scratch))
        except Fault as fault:
            faults.append(str(fault))
    for text in dict.fromkeys(faults):
        print(f"\nFAULT: {text}")
    print(f"docs: {len(paths)} pages, {len(set(faults))} faults")
    return 1 if faults else 0


sys.exit(main())
