"""Dates that a file leaves incomplete, spelt out: those without a year, and spreadsheet days."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...kind_names import words
from ..table.sheet import Sheet
from ..table.spelling import CLOCK_CELL, TIME_NAME, YEARLESS, as_strings, matches, mostly, sample
from .steps import TYPICAL_LEAP_YEAR, TYPICAL_YEAR

_NOTE = "dates without a year are put into {}"
_SPREADSHEET_DAY = r"[2-7]\d{4}(?:[.,]0*)?"
_LEAP_DAY = r"(?:0?2\D+29|29\D+0?2|feb\D+29|29\W*feb)\b.*"


def with_whole_dates(sheet: Sheet) -> Sheet:
    """The sheet, with a whole date in each column that stands for one."""
    few = {name: sample(sheet.cells[name], 20) for name in list(sheet.cells)[:6]}
    clocked = any(mostly(cells, CLOCK_CELL) for cells in few.values())
    for position, (name, cells) in enumerate(few.items()):
        named = position == 0 or TIME_NAME.search(name)
        if named and len(cells) and matches(cells, YEARLESS).all():
            return _with_year(sheet, name)
        if named and clocked and mostly(cells, _SPREADSHEET_DAY):
            return _with_dates(sheet, name)
    fields = {words(name): name for name in sheet.cells if name.lower() in ("year", "month", "day")}
    if set(fields) == {"month", "day"} and not any(
        re.match("(?i)y[ry]|jahr|date", n) for n in sheet.cells
    ):
        leap = matches(as_strings(sheet.cells[fields["month"]]), "0?2")
        leap &= matches(as_strings(sheet.cells[fields["day"]]), "29")
        year = TYPICAL_LEAP_YEAR if leap.any() else TYPICAL_YEAR
        cells = {"year": pa.repeat(str(year), len(leap))} | sheet.cells
        return replace(sheet, cells=cells, notes=[*sheet.notes, _NOTE.format(year)])
    return sheet


def _with_year(sheet: Sheet, name: str) -> Sheet:
    cells = as_strings(sheet.cells[name])
    year = TYPICAL_LEAP_YEAR if matches(cells, _LEAP_DAY).any() else TYPICAL_YEAR
    cells = pc.replace_substring_regex(cells, r"^(\d\d?)([-./])(\d\d?)\.?,? *", rf"\1\2\3\2{year} ")
    cells = pc.replace_substring_regex(
        cells, r"^(\pL+\.? \d\d?|\d\d?\.?[- ]?\pL+)\.?,? *", rf"\1 {year} "
    )
    cells = pc.utf8_trim_whitespace(cells)
    return replace(
        sheet, cells=sheet.cells | {name: cells}, notes=[*sheet.notes, _NOTE.format(year)]
    )


def _with_dates(sheet: Sheet, name: str) -> Sheet:
    cells = as_strings(sheet.cells[name])
    bad = ~matches(cells, _SPREADSHEET_DAY)
    if bad.any():
        raise sheet.fault(
            name, int(bad.argmax()), "is no day like those of the other rows. Correct it."
        )
    days = pc.utf8_slice_codeunits(cells, 0, 5).cast(pa.int64()).to_numpy()
    dates = as_strings(pa.array(np.datetime64("1899-12-30") + days))
    return replace(sheet, cells=sheet.cells | {name: dates})
