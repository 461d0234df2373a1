"""Which columns hold values, and which tell the series of a long table apart."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from finestep.resamplers.core import Array

from ...kind_names import kind_from_name, words
from .numbers import MISSING
from .sheet import Sheet
from .spelling import CLOCK_CELL, as_strings, categories, distinct, filled, matches

_KEY = re.compile(
    r"\b(id|name|number|nr|no|code|station|meter|site|bus|node|channel|kanal|sensor|house|"
    r"household|customer|ean|mpan|series|variable|zone|key|lat|latitude|lon|longitude)$"
)
_COORDINATE = re.compile(
    r"(station |site )?(lat|lon|lng|latitude|longitude|altitude|elevation)( deg\w*| m)?"
)
_IDENTIFIER = re.compile(
    r"(\b(id|ean|nr|no|mpan|mprn|nmi|pod|prm|pdl|cups|gsrn|serial|zip|plz|account|station)|number|"
    r"nummer|z(ä|ae)hlpunkt|(ean|post|zip) ?code)\.?$"
)
_UNIT = re.compile(r"\b(units?|einheit|eenheid|unité|uom|currency)\b")


def is_row_number(name: str, cells: pa.Array) -> bool:
    """Whether this is the counter that pandas or R writes before each row."""
    if not re.fullmatch(r"column_1|Unnamed: 0|index|#", name) or len(cells) < 2:
        return False
    ends = as_strings(cells.take([0, len(cells) - 1])).to_pylist()
    return ends in (["0", str(len(cells) - 1)], ["1", str(len(cells))])


def row_numbers(cells: pa.Array) -> Array | None:
    """The column's whole numbers, if they count up by one."""
    texts = as_strings(cells)
    if len(texts) < 2 or not matches(texts, r"\d{1,9}").all():
        return None
    numbers = texts.cast(pa.int64()).to_numpy()
    return numbers if (np.diff(numbers) == 1).all() else None


def series_keys(sheet: Sheet, stamps: Array, texts: list[str], numeric: list[str]) -> list[str]:
    """The fewest columns that tell the rows of one time apart; none where times do not repeat."""
    if (np.diff(stamps) > 0).all():
        return []
    groups = pd.factorize(stamps)[0]
    left = len(groups) - groups.max() - 1
    if 4 * left < len(groups):  # a doubled hour, or an overlap
        return []
    numbered = [name for name in numeric if _KEY.search(words(name))]
    codes = {
        name: categories(sheet.cells[name])[1] for name in texts + numbered[: len(numeric) - 1]
    }
    codes = {name: own for name, own in codes.items() if 2 * (own.max() + 1) <= len(own)}
    keys: list[str] = []
    while codes and 50 * left > len(groups):
        split = {n: pd.factorize(groups * (int(c.max()) + 1) + c)[0] for n, c in codes.items()}
        # Of two columns that do as well, a unit says less than a name.
        best = max(split, key=lambda name: (split[name].max(), not holds_units(name)))
        gain = split[best].max() - groups.max()
        if 10 * gain < left:
            break
        keys.append(best)
        groups, left = split[best], left - gain
        del codes[best]
    return keys


def is_identifier(name: str, cells: pa.Array, long_table: bool) -> bool:
    """Whether a column of numbers names a meter or a place, and measures nothing."""
    plain = words(name)
    if _COORDINATE.fullmatch(plain):
        return long_table or len(cells.unique()) == 1
    if _IDENTIFIER.search(plain):
        return plain == "id" or 20 * len(cells.unique()) <= max(len(cells), 20)
    shortest = 5 if long_table else 8
    if len(cells) < 2 or not re.fullmatch(rf"\d{{{shortest},}}", str(cells[0].as_py())):
        return False
    texts = distinct(cells)[0]
    return (len(texts) == 1 or min(map(len, texts)) > 12) and not kind_from_name(name)


def series_of_rows(sheet: Sheet, keys: Sequence[str]) -> tuple[list[str], Array]:
    """The names of a long table's series, and each row's position among them."""
    if not keys:
        return [""], np.zeros(len(sheet.lines), np.int64)
    joined = pc.binary_join_element_wise(*(as_strings(sheet.cells[k]) for k in keys), " ")
    return categories(joined)


def holds_units(name: str) -> bool:
    """Whether a column of text with this name gives the unit of each row."""
    return bool(_UNIT.search(words(name)))


def units_of_rows(
    sheet: Sheet, texts: list[str], rows: Array, column: str
) -> tuple[list[str], bool]:
    """The different units that some rows give a column, and whether they stand right behind it."""
    names = [name for name in texts if holds_units(name)]
    if not names:
        return [], False
    behind = dict(pairwise(sheet.cells)).get(column)
    units = categories(sheet.cells[behind if behind in names else names[0]].take(rows))[0]
    return sorted(unit for unit in units if not re.fullmatch(MISSING, unit, re.I)), behind in names


def days_as_rows(sheet: Sheet) -> Sheet:
    """A table with a row for each day and a column for each time of day, as one row per time."""
    names = list(sheet.cells)
    timed = matches(as_strings(names), CLOCK_CELL)
    if timed.sum() < 4:
        return sheet
    clocks = [name for name, is_clock in zip(names, timed, strict=True) if is_clock]
    # A last column of 00:00 is the midnight that ends the day.
    last = re.sub(r"^0?0:00(:00)?$", "24:00", clocks[-1])
    days, count = len(sheet.lines), len(clocks)
    rows, times = np.divmod(np.arange(days * count), count)
    rest = {
        name: cells.take(rows)
        for name, cells in sheet.cells.items()
        if name not in clocks and filled(cells).any() and not re.search("total|sum", words(name))
    }
    values = pa.concat_arrays([as_strings(sheet.cells[name]) for name in clocks])
    cells = {"time of day": as_strings([*clocks[:-1], last]).take(times)}
    cells["value"] = values.take(times * days + rows)
    return replace(sheet, cells=rest | cells, lines=sheet.lines[rows])
