"""Builds the C++ blocks as a user's project would: each whole program alone, and all the fragments as one."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .markdown import Block, Fault

GIVEN = Path(__file__).parent.resolve() / "given"


def name_of(block: Block) -> str:
    return "at_" + re.sub(r"\W", "_", block.place)


def is_whole(block: Block) -> bool:
    return "int main(" in block.text


def located(block: Block) -> str:
    """Its text, so that the compiler's errors point into the page."""
    return f'#line {block.line} "{block.page}"\n{block.text}'


def fragment(block: Block) -> str:
    declarations, body = (located(block), block.marker["then"]) if "then" in block.marker else ("", located(block))
    return f"""
namespace docs::{name_of(block)} {{
{declarations}
struct Fragment : Given {{
    int run() {{
{body}
        return 0;
    }}
}};
}}
"""


def fragments_program(blocks: list[Block]) -> str:
    calls = "".join(
        f'    if (name == "{name}") return docs::status(docs::{name}::Fragment{{}}.run());\n'
        for name in map(name_of, blocks)
    )
    main = f"int main(int, char** argv) {{\n    const std::string name = argv[1];\n{calls}    return 1;\n}}\n"
    return f'#include "{GIVEN}/fragments.hpp"\n' + "".join(map(fragment, blocks)) + main


def build(blocks: list[Block], folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the command that runs each block, by its place."""
    if not blocks:
        return {}
    sources = {name_of(block): located(block) for block in blocks if is_whole(block)}
    sources["fragments"] = fragments_program([block for block in blocks if not is_whole(block)])
    folder.mkdir()
    project = "cmake_minimum_required(VERSION 3.22)\nproject(docs CXX)\nfind_package(stampede REQUIRED)\n"
    for name, source in sources.items():
        (folder / f"{name}.cpp").write_text(source)
        project += f"add_executable({name} {name}.cpp)\ntarget_link_libraries({name} stampede::stampede)\n"
    (folder / "CMakeLists.txt").write_text(project)
    for command in (["cmake", "-G", "Ninja", "."], ["ninja", "-k", "0", "-j", str(os.cpu_count())]):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise Fault(f"the C++ blocks do not build:\n{done.stdout}{done.stderr}")
    return {block.place: f"{folder}/{'' if is_whole(block) else 'fragments '}{name_of(block)}" for block in blocks}
