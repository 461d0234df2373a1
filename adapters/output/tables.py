"""Result tables, on the terminal and as CSV, Markdown or LaTeX."""

import re
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from finestep.resamplers.core import atomic_path

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def as_text(cell: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_MARKS) else cell


def format_cell(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if pd.isna(cell):
        return ""
    return f"{round(cell, 3) + 0.0:.3f}" if abs(cell) < 100 else f"{cell:.1f}"


def print_table(table: pd.DataFrame, title: str | None = None) -> None:
    """Print the columns of `table` (not its index) to standard output, with no cell cut short."""
    columns = [
        Column(Text(str(name).replace("_", " ")), justify="right" if dtype.kind in "fi" else "left")
        for name, dtype in table.dtypes.items()
    ]
    rows = [[format_cell(cell) for cell in row] for row in table.itertuples(index=False)]
    for column, name, *cells in zip(columns, table.columns, *rows, strict=True):
        column.width = max(map(len, [*str(name).split("_"), *cells]))
    shown = Table(*columns, title=Text(title) if title else None, box=box.SIMPLE_HEAD)
    for row in rows:
        shown.add_row(*map(Text, row))
    needed = sum((column.width or 0) + 3 for column in columns) + 1
    Console(width=max(needed, Console().width)).print(shown)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the columns of `table` (not its index) as CSV, whole or not at all."""
    with atomic_path(path) as scratch:
        table.rename(columns=as_text).map(as_text).to_csv(scratch, index=False)


def markdown_text(cell: object) -> str:
    """On one line, and with nothing that Markdown would take as a mark."""
    return re.sub(r"[\\`*|<\[&]|\b_|_\b", r"\\\g<0>", " ".join(format_cell(cell).split()))


def as_markdown(table: pd.DataFrame) -> str:
    rule = ["---:" if dtype.kind in "fi" else "---" for dtype in table.dtypes]
    header, *body = (map(markdown_text, row) for row in [table.columns, *table.to_numpy(object)])
    rows = [header, rule, *body]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_latex(table: pd.DataFrame, caption: str, label: str) -> str:
    """A `table` environment, which needs the packages booktabs and adjustbox."""

    def plain(cell: object) -> str:
        return format_cell(cell).translate(_LATEX)

    styled = table.rename(columns=plain).style.format(plain).hide()
    return (
        f"\\begin{{table}}\n\\caption{{{plain(caption)}}}\n\\label{{tab:{label}}}\n"
        f"\\begin{{adjustbox}}{{max width=\\textwidth}}\n{styled.to_latex(hrules=True)}"
        "\\end{adjustbox}\n\\end{table}\n"
    )
