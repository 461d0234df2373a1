"""The parts of the manual that are generated: the reference, and tables of figures.

A page marks the place with `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable
from pathlib import Path

from . import origins, reference, speed, tables

_BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
# Each takes the folder of the published CSV files, and returns Markdown.
BLOCKS: dict[str, Callable[[Path], str]] = {
    "reference": reference.page,
    "origins": origins.table,
    "speed": speed.figures,
    **tables.TABLES,
}


def regenerated(page: Path) -> str:
    """The text of a page in `docs/`, with each of its blocks made anew."""

    def filled(block: re.Match[str]) -> str:
        return f"{block[1]}\n{BLOCKS[block[2]](page.parent / 'results')}\n\n{block[3]}"

    return _BLOCK.sub(filled, page.read_text(encoding="utf-8"))
