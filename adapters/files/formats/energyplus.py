"""EnergyPlus's eplusout.csv. A value is the total or the mean of the interval up to its stamp."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ..table.sheet import Sheet, listing
from ..table.spelling import as_strings, filled, matches
from .facts import Facts, Variable

_TIME = "Date/Time"
_FREQUENCIES = ("Each Call", "TimeStep", "Hourly", "Daily", "Monthly", "RunPeriod", "Annual")
_FREQUENCY = re.compile(rf"\[.*\] ?\(({'|'.join(_FREQUENCIES)})\)")
_VARIABLES = (
    Variable(r".*\[(J|GJ|kWh|m3|kg|L|hr|m)\].*", "sum"),
    Variable(r".*(Direction|Azimuth).*", "angle"),
    Variable(r".*(Schedule Value|Setpoint).*", "step"),
    Variable(r".*", "mean"),
)


def describe(sheet: Sheet) -> Facts | None:
    if _TIME not in sheet.cells or not any(map(_FREQUENCY.search, sheet.cells)):
        return None
    timed = matches(as_strings(sheet.cells[_TIME]), ".*:.*").any()  # else a row names its day
    return Facts(_VARIABLES, "end" if timed else "start", day_first=False, prepare=_run_period)


def _run_period(sheet: Sheet) -> Sheet:
    """The columns of the finest frequency, without the design days that come before the run."""
    ranks = {
        n: _FREQUENCIES.index(found[1]) for n in sheet.cells if (found := _FREQUENCY.search(n))
    }
    finest = max(min(ranks.values()), _FREQUENCIES.index("Hourly"))
    slower = [name for name, rank in ranks.items() if rank > finest]
    notes = [f"left out, as they are reported less often: {listing(slower, 3)}"] if slower else []
    sheet = replace(sheet, cells={n: cells for n, cells in sheet.cells.items() if n not in slower})
    sheet = sheet.take(
        np.flatnonzero(np.any([filled(sheet.cells[n]) for n in ranks if n not in slower], 0))
    )
    days = np.array(pc.utf8_slice_codeunits(as_strings(sheet.cells[_TIME]), 0, 5).to_pylist())
    back = np.flatnonzero((days[1:] < days[:-1]) & (days[:-1] != "12/31")) + 1
    if len(back):
        notes.append(f"left out the design days before line {sheet.lines[back[-1]]}")
        sheet = sheet.take(np.arange(back[-1], len(days)))
    return replace(sheet, notes=sheet.notes + notes)
