"""A table's columns of numbers: which are series, and what the file says about each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from ..kind_names import kind_from_name
from .formats.facts import NO_SERIES, Facts, Variable
from .names import find, listing, quote, select, unique_names
from .table.columns import (
    holds_units,
    is_identifier,
    is_row_number,
    series_keys,
    series_of_rows,
    units_of_rows,
)
from .table.numbers import Numbers, is_numeric, read_numbers
from .table.sheet import Sheet, title_lines
from .table.spelling import filled
from .time.stamps import Stamps

_UNIT_IN_TITLE = (
    r"(?:\b(?:unit[sée]?|einheit|eenheid)\b\W*|\bin |[\[(])((?:\w+ ?/ ?|[€$£]/)?[kMG]?Wh?)\b"
)


@dataclass(frozen=True)
class Body:
    """A sheet's numbers, row by row."""

    numbers: dict[str, Numbers]
    texts: list[str]  # the columns without numbers
    series: list[str]  # of a long table; else one, with no name
    codes: Array  # each row's series
    notes: list[str]


@dataclass(frozen=True)
class Description:
    """All that a file says about one series."""

    own: str  # its name, with the units that stand beside it
    legend: str
    title: str  # the unit in the file's titles
    variable: Variable | None  # of a known format


def read_body(
    sheet: Sheet,
    stamps: Stamps,
    facts: Facts,
    wanted: list[str],
    decimal: str | None,
    missing: Sequence[str],
) -> Body:
    """The `wanted` columns, or else all that hold a series."""
    rest = {name: cells for name, cells in sheet.cells.items() if name not in stamps.columns}
    numeric = [name for name, cells in rest.items() if is_numeric(cells, missing)]
    texts = list(filterfalse(set(numeric).__contains__, rest))
    # Beside text, or without a name, an empty column is a blank remark and no series.
    values = [
        name
        for name in numeric
        if not is_row_number(name, rest[name])
        and (filled(rest[name]).any() or not (texts or name.startswith("column_")))
    ]
    keys = [key for key in sheet.keys if key in rest] or series_keys(
        sheet, stamps.counted, texts, values
    )
    series, codes = series_of_rows(sheet, keys)
    notes = [f"one series for each {listing(keys)}"] if len(series) > 1 and not sheet.keys else []
    own = [pattern for pattern in wanted if not keys or find(pattern, list(rest))]
    if own:
        values = select(own, list(rest))
    else:
        values = [name for name in values if name not in keys]
        labels = [n for n in values if _is_flag(n, facts) or is_identifier(n, rest[n], bool(keys))]
        values = list(filterfalse(set(labels).__contains__, values))
        words = [name for name in texts if name not in keys and not _is_flag(name, facts)]
        remarks = list(filterfalse(holds_units, words))
        for names, what in ((labels, "identifiers, coordinates or flags"), (remarks, "text")):
            if names:
                notes.append(f"left out as {what}: {listing(names, 5)}")
        values = values or words[-1:]  # so that the message shows a cell
    if not values:
        raise InputError("It has times but no values. Check the export, or choose a --column.")
    numbers = read_numbers(sheet, values, decimal, missing)
    if marks := sorted({f"{n.code:g}" for n in numbers.values() if n.code is not None}):
        notes.append(f"{' and '.join(marks)} taken as missing")
    return Body(numbers, texts, series, codes, sheet.notes + notes)


def _is_flag(name: str, facts: Facts) -> bool:
    variable = facts.variable(name)
    return variable is not None and variable.kind == NO_SERIES


def descriptions(sheet: Sheet, body: Body, facts: Facts) -> dict[str, Description]:
    """By the name of each series, column by column."""
    legends = tuple(sheet.legend[name] for name in sheet.cells if name in sheet.legend)
    general = [line for line in title_lines(sheet.titles) if not line.endswith(legends)]
    stated = re.findall(_UNIT_IN_TITLE, " ".join(general), re.I)
    titled = stated[0] if len(set(map(kind_from_name, stated))) == 1 else ""
    members = pd.Series(body.codes).groupby(body.codes).indices if body.texts else {}
    names, found = [], []
    for column, numbers in body.numbers.items():
        variable = None if _is_flag(column, facts) else facts.variable(column)
        for code, series in enumerate(body.series):
            alone = series and len(body.numbers) == 1
            name = series if alone else f"{series} {column}".strip()
            units, its_own = (
                units_of_rows(sheet, body.texts, members[code], column)
                if body.texts
                else ([], False)
            )
            if len(units) > 1:
                raise InputError(
                    f"{quote(name)} comes in several units: {listing(units)}. "
                    "Keep the rows of one with --where COLUMN=TEXT."
                )
            own = f"{series} {column} {sheet.about.get(column, '')} {numbers.unit}"
            # A unit column belongs to the value beside it, and to others that say nothing else.
            if its_own or len(body.numbers) == 1 or not kind_from_name(own):
                own = f"{own} {' '.join(units)}"
            names.append(name)
            found.append(Description(own, sheet.legend.get(column, ""), titled, variable))
    return dict(zip(unique_names(names), found, strict=True))
