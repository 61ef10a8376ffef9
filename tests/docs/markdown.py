"""Reads a page into its fenced blocks, each with its marker, and the prose around them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FENCE = re.compile(r"( *)(`{3,}|~{3,}) *([^`]*)")
MARKER = re.compile(r" *<!-- *check: *(.*?) *--> *")
MARKERS = re.compile(
    r"(skip), since (\S.*)|(file|needs) ([\w.-]+)|(copy) of (\S+)|(then) (\S.*)|(exits) (\d+(?: \d+)*)"
)


class Fault(Exception):
    """Something wrong with a page, starting with its place."""


@dataclass
class Block:
    page: Path
    line: int  # of its first line of code
    language: str
    marker: dict[str, str]
    text: str = ""

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def is_run(self) -> bool:
        return "skip" not in self.marker and "file" not in self.marker


@dataclass
class Page:
    path: Path
    blocks: list[Block] = field(default_factory=list)
    prose: dict[int, str] = field(default_factory=dict)  # by line


def read_marker(line: str, place: str) -> dict[str, str]:
    if not (comment := MARKER.fullmatch(line)):
        return {}
    if not (known := MARKERS.fullmatch(comment[1])):
        raise Fault(f"{place}: unknown marker; docs/install.md lists them")
    word, value = filter(None, known.groups())
    return {word: value}


def read_page(path: Path) -> Page:
    page = Page(path)
    lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
    marker: dict[str, str] = {}
    for number, line in lines:
        if fence := FENCE.fullmatch(line):
            block = Block(path, number + 1, fence[3].strip(), marker)
            for _, code in lines:
                if code.strip() == fence[2]:
                    break
                block.text += code.removeprefix(fence[1]) + "\n"
            else:
                raise Fault(f"{block.place}: this block is never closed")
            page.blocks.append(block)
            marker = {}
        elif marker:
            raise Fault(f"{path}:{number - 1}: a marker goes on the line before its block")
        elif line.startswith(("    ", "\t")) and page.prose.get(number - 1) == "":
            raise Fault(f"{path}:{number}: put fences round this indented block, so that it is checked")
        else:
            marker = read_marker(line, f"{path}:{number}")
            page.prose[number] = line
    for block in page.blocks:
        vet(block, page)
    return page


def vet(block: Block, page: Page) -> None:
    """Refuses a block that nothing would run, and that does not say why."""
    if original := block.marker.get("copy"):
        if block.text not in Path(original).read_text():
            raise Fault(f"{block.place}: this block differs from {original}")
    if name := block.marker.get("file"):
        commands = "".join(other.text for other in page.blocks if other.is_run)
        # CMake reads its own file unasked, and that names the sources.
        if "cmake " in commands:
            commands += "CMakeLists.txt" + "".join(other.text for other in page.blocks if other.language == "cmake")
        if name not in commands:
            raise Fault(f"{block.place}: no block of this page uses {name}")
    elif block.is_run and block.language not in ("sh", "cpp"):
        raise Fault(f"{block.place}: only sh and cpp are run; put <!-- check: skip, since REASON --> before this block")
    elif "then" in block.marker and block.language != "cpp":
        raise Fault(f"{block.place}: `then` is for C++")
