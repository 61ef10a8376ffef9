"""Follows each link within the checkout. Those to other sites are left alone, so that no network is needed."""

import re
from collections.abc import Iterator
from pathlib import Path

from .markdown import Page, read_page

LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^]]+\]: *(\S+)")


def anchors(page: Page) -> set[str]:
    """As GitHub makes them from the headings."""
    found: set[str] = set()
    for line in page.prose.values():
        if heading := re.fullmatch(r"#+ +(.*)", line):
            title = re.sub(r"\]\([^)]*\)", "", heading[1]).strip().lower()
            name = anchor = re.sub(r"[^\w\- ]", "", title).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{name}-{repeats}"
            found.add(anchor)
    return found


def targets(page: Page) -> Iterator[tuple[int, Path, str]]:
    """Each link's line, file and anchor."""
    for number, line in page.prose.items():
        for link in LINK.finditer(re.sub(r"`[^`]*`", "", line)):
            file, _, anchor = (link[1] or link[2]).partition("#")
            if ":" not in file:
                yield number, page.path.parent / file if file else page.path, anchor


def broken_links(page: Page) -> Iterator[str]:
    for number, file, anchor in targets(page):
        if not file.exists():
            yield f"{page.path}:{number}: there is no {file}"
        elif anchor and (file.suffix != ".md" or anchor not in anchors(read_page(file))):
            yield f"{page.path}:{number}: {file} has no heading #{anchor}"
    if page.path == Path("README.md"):
        listed = {file for _, file, _ in targets(page)}
        yield from (f"README.md: its manual leaves out {path}" for path in set(Path("docs").glob("*.md")) - listed)
