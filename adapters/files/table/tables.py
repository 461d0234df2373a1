"""Several tables below each other in one text, as one long table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from finestep.resamplers import InputError

from ..names import listing, select, unique_names
from .numbers import is_numeric
from .sheet import Sheet
from .spelling import CLOCK_CELL, STAMP, as_strings, mostly, sample

_SERIES = "table and column"
OVERLAP = 0.3  # the share of repeated times from which on tables are different series


def joined(tables: list[Sheet], wanted: str | None) -> Sheet:
    """The table whose title or number is `wanted`; or else all, with a series for each column."""
    if len(tables) == 1:
        return tables[0]
    numbers = [str(number) for number in range(1, len(tables) + 1)]
    titles = unique_names([_title(t) or n for t, n in zip(tables, numbers, strict=True)])
    if wanted is not None:
        by_name = dict(zip(numbers + titles, tables + tables, strict=True))
        return by_name[select([wanted], list(by_name), "table")[0]]
    times = [_time_columns(table) for table in tables]
    if len(set(map(len, times))) > 1:
        raise InputError(
            f"Its tables tell the time in different ways: {listing(titles)}. "
            "Choose one with --sheet."
        )
    if _follow_each_other(tables, times[0]):
        return _stacked(tables, f"joined {len(tables)} tables that follow each other")

    names = [[n for n in t.cells if n not in own] for t, own in zip(tables, times, strict=True)]
    names_differ = len(set().union(*names)) == sum(map(len, names))
    parts = []
    for table, title, own, others in zip(tables, titles, times, names, strict=True):
        stamps = dict(zip(times[0], (table.cells[name] for name in own), strict=True))
        for name in others:
            if is_numeric(cells := table.cells[name], ()):
                series = f"{'' if names_differ else title} {name} {table.about.get(name, '')}"
                long = stamps | {_SERIES: pa.repeat(series.strip(), len(cells)), "value": cells}
                parts.append(replace(tables[0], cells=long, lines=table.lines, keys=[_SERIES]))
    # The first table's title, and a unit in it, is not that of the others.
    whole = _stacked(parts or tables[:1], f"read {len(tables)} tables (else give --sheet)")
    return replace(whole, titles=whole.titles[:-1])


def _title(table: Sheet) -> str:
    return " ".join(filter(None, table.titles[-1])) if table.titles else ""


def _time_columns(table: Sheet) -> list[str]:
    timed = [
        name
        for name, cells in table.cells.items()
        if mostly(sample(cells), STAMP) or mostly(sample(cells), CLOCK_CELL)
    ]
    return timed or list(table.cells)[:1]


def _follow_each_other(tables: list[Sheet], times: list[str]) -> bool:
    if any(list(table.cells) != list(tables[0].cells) for table in tables):
        return False
    stamps = pa.concat_arrays([table.cells[times[0]].unique() for table in tables])
    return len(stamps.unique()) > (1 - OVERLAP) * len(stamps)


def _stacked(tables: list[Sheet], note: str) -> Sheet:
    cells = {n: pa.concat_arrays([as_strings(t.cells[n]) for t in tables]) for n in tables[0].cells}
    lines = np.concatenate([table.lines for table in tables])
    return replace(tables[0], cells=cells, lines=lines, notes=[*tables[0].notes, note])
