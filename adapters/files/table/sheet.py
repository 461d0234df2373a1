"""A file's table before anything in it is understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from ..names import quote, select, unique_names
from .spelling import as_strings, categories

type Where = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Sheet:
    cells: dict[str, pa.Array]  # by column: trimmed text, or Parquet's own types
    lines: Array  # where each row stands in the file, from 1
    about: dict[str, str] = field(default_factory=dict)  # a column's cell in the row of units
    legend: dict[str, str] = field(default_factory=dict)  # what a title or footer says of a name
    titles: list[list[str]] = field(default_factory=list)  # the rows above the header
    separator: str = ","
    notes: list[str] = field(default_factory=list)
    keys: Sequence[str] = ()  # the columns that tell its series apart, where the format names them

    @classmethod
    def of_arrow(cls, table: pa.Table) -> Sheet:
        """Stamps and numbers keep their type, and all else becomes text."""
        typed = (pa.types.is_timestamp, pa.types.is_floating, pa.types.is_integer)
        cells = [column.combine_chunks() for column in table.columns]
        cells = [c if any(test(c.type) for test in typed) else as_strings(c) for c in cells]
        names = ["" if name.startswith("__index_level") else name for name in table.column_names]
        return cls(dict(zip(unique_names(names), cells, strict=True)), np.arange(len(table)) + 1)

    @classmethod
    def of_frame(
        cls,
        frame: pd.DataFrame,
        first_line: int = 1,
        titles: Sequence[list[str]] = (),
        keys: Sequence[str] = (),
    ) -> Sheet:
        """From the columns that another library has read."""
        sheet = cls.of_arrow(pa.Table.from_pandas(frame, preserve_index=False))
        return replace(sheet, lines=sheet.lines + first_line - 1, titles=list(titles), keys=keys)

    def take(self, rows: Array) -> Sheet:
        cells = {name: column.take(rows) for name, column in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[rows])

    def fault(self, name: str, row: int, what: str) -> InputError:
        cell = quote(as_strings(self.cells[name].take([row]))[0].as_py())
        return InputError(f"Line {self.lines[row]}: {cell} in column {quote(name)} {what}")

    def where(self, wanted: Where) -> Sheet:
        """The rows that have one of the wanted texts in every named column."""
        keep = np.ones(len(self.lines), bool)
        for column, texts in wanted.items():
            name = select([column], list(self.cells))[0]
            present, codes = categories(self.cells[name])
            chosen = select(texts, present, f"value of {quote(name)}")
            keep &= np.isin(present, chosen)[codes]
        if not keep.any():
            raise InputError("No row meets every --where at once. Leave one of them out.")
        return self if keep.all() else self.take(np.flatnonzero(keep))


def title_lines(titles: list[list[str]]) -> list[str]:
    """Each title as a line, and each of its cells with the one below, which may be its value."""
    facts = [pair for upper, lower in pairwise(titles) for pair in zip(upper, lower, strict=False)]
    return [" ".join(row) for row in (*titles, *facts)]
