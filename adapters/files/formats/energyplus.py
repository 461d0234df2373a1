"""EnergyPlus's eplusout.csv. A value is the total or the mean of the interval up to its stamp."""

import re
from dataclasses import replace
from functools import partial
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc

from ..names import listing
from ..table.sheet import Sheet
from ..table.spelling import as_strings, filled, matches
from .facts import Facts, Variable, columns_named

_FREQUENCIES = ("each call", "timestep", "hourly", "daily", "monthly", "runperiod", "annual")
_FREQUENCY = re.compile(rf"\[.*\] ?\(({'|'.join(_FREQUENCIES)})\)")
_MOST_DESIGN_DAYS = 30
_VARIABLES = (
    Variable(r".*\[(J|GJ|kWh|m3|kg|L|hr|m)\].*", "sum"),
    Variable(r".*(Direction|Azimuth).*", "angle"),
    Variable(r".*(Schedule Value|Setpoint).*", "step"),
    Variable(r".*", "mean"),
)


def describe(sheet: Sheet) -> Facts | None:
    if not (names := columns_named(sheet, "Date/Time")):
        return None
    found = {name: _FREQUENCY.search(normalize("NFKC", name).lower()) for name in sheet.cells}
    ranks = {name: _FREQUENCIES.index(own[1]) for name, own in found.items() if own}
    if not ranks:
        return None
    timed = matches(as_strings(sheet.cells[names[0]]), ".*:.*").any()  # else a row names its day
    prepare = partial(_run_period, names[0], ranks)
    return Facts(_VARIABLES, "end" if timed else "start", day_first=False, prepare=prepare)


def _run_period(time: str, ranks: dict[str, int], sheet: Sheet) -> Sheet:
    """The columns of the finest frequency, without the design days that come before the run."""
    finest = max(min(ranks.values()), _FREQUENCIES.index("hourly"))
    slower = [name for name, rank in ranks.items() if rank > finest]
    notes = [f"left out, as they are reported less often: {listing(slower, 3)}"] if slower else []
    sheet = replace(sheet, cells={n: cells for n, cells in sheet.cells.items() if n not in slower})
    sheet = sheet.take(
        np.flatnonzero(np.any([filled(sheet.cells[n]) for n in ranks if n not in slower], 0))
    )
    days = np.array(pc.utf8_slice_codeunits(as_strings(sheet.cells[time]), 0, 5).to_pylist())
    back = np.flatnonzero((days[1:] < days[:-1]) & (days[:-1] != "12/31")) + 1
    if 0 < len(back) <= _MOST_DESIGN_DAYS and back[-1] < len(days) * 0.9:
        notes.append(f"left out the design days before line {sheet.lines[back[-1]]}")
        sheet = sheet.take(np.arange(back[-1], len(days)))
    return replace(sheet, notes=sheet.notes + notes)
