"""From a table's lines to columns of cells, and the line on which each row stands."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from .spelling import as_strings, filled, matches


def split_cells(
    body: str, separator: str, usual: int, named: int, skipped: int
) -> tuple[list[pa.Array], list[int]]:
    """Each line as trimmed cells, and the rows that have more than `named` filled."""
    width = max(usual, named)
    if f'{separator} "' in body:  # Arrow takes a quote only at the very start of a cell
        body = re.sub(rf'{re.escape(separator)} +"', f'{separator}"', body)
    odd: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = next(csv.reader(io.StringIO(row.text[:100_000]), delimiter=separator))
        return "skip"

    keys = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode(errors="replace")),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=keep,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"It is no table ({error}). Look for a quote left open.") from error
    columns = [column.combine_chunks() for column in table.columns]
    count = len(table) + len(odd)
    if odd:
        order = np.concatenate([np.setdiff1d(np.arange(count), list(odd)), list(odd)]).argsort()
        padded = zip(*(row + [""] * (width - len(row)) for row in odd.values()), strict=False)
        columns = [
            pa.concat_arrays([column, as_strings(list(more))]).take(order)
            for column, more in zip(columns, padded, strict=False)
        ]
    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    last = odd.get(count - 1)
    if last and len(last) < min(usual, named) and last[0][:1].isdigit() and not body.endswith("\n"):
        raise InputError(
            f"Line {skipped + count} stops after {len(last)} of {named} cells, as if the file "
            "was cut off. Export it again, or remove that line."
        )
    long_rows = [row for row, cells in odd.items() if "".join(cells[named:]).strip()]
    long_rows += [int(row) for column in columns[named:] for row in np.flatnonzero(filled(column))]
    return columns, sorted(long_rows)


def line_numbers(body: str, columns: list[pa.Array], separator: str, skipped: int) -> Array:
    """The line on which each row begins. A quoted cell may span lines, but not swallow rows."""
    lines = skipped + 1 + np.arange(len(columns[0]))
    if '"' not in body or body.count("\n") <= len(lines) - (not body.endswith("\n")):
        return lines
    breaks = np.sum([pc.count_substring(column, "\n").to_numpy() for column in columns], axis=0)
    lines += breaks.cumsum() - breaks
    swallowed = rf"(?s).*\n[^\n]*\d\W*[{separator}].*"
    left_open = np.any([matches(c, swallowed) for c in columns], axis=0)
    if left_open.any():
        row = int(left_open.argmax())
        raise InputError(f"Line {lines[row]} leaves a quote open. Close it on that line.")
    return lines
