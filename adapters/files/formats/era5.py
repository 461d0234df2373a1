"""ERA5 and ERA5-Land, in UTC. Radiation and rain are totals that end at their stamp.

In ERA5 they cover one hour. In ERA5-Land they accumulate from each midnight, unless the download
has taken the differences already. Both use the same names, so the values have to tell.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from finestep.resamplers.timeseries import DAY_NS

from ..names import listing
from ..reading import EITHER_LABEL, Reading
from ..table.sheet import Sheet
from ..table.spelling import distinct
from ..time.dates import HOUR_NS
from .facts import NO_SERIES, Facts, Variable, columns_named, numbers_in, place_of

_UNIT = r"( ?[\[(].*)?"
_VARIABLES = (
    Variable(r"number|expver|step|surface", NO_SERIES),
    Variable(rf"(ssrdc?|ssrc?|fdir|cdir|tisr|tsr|uvb){_UNIT}", "sum", "irradiation J/m²"),
    Variable(rf"(strdc?|strc?|ttr|sshf|slhf){_UNIT}", "sum", "J/m²"),
    Variable(rf"(tp|cp|lsp|sf|e|pev|ro|sro|ssro|smlt|es|eva\w\w){_UNIT}", "sum"),
    Variable(rf"(avg_\w+|m(sdw|sn)[sl]wrf|mtpr){_UNIT}", "mean"),
    Variable(
        rf"([td]2m|skt|sst|[uv]10+n?|fg10|sp|msl|[thml]cc|(stl|swvl)\d|sde?|fal|blh){_UNIT}",
        "instant",
    ),
)
_FACTS = Facts(_VARIABLES, "end", "UTC")


def describe(sheet: Sheet) -> Facts | None:
    axes = columns_named(sheet, "latitude", "longitude")
    if not (columns_named(sheet, "valid_time") or (axes and columns_named(sheet, "time"))):
        return None
    if not any((own := _FACTS.variable(name)) and own.kind != NO_SERIES for name in sheet.cells):
        return None
    points = [distinct(sheet.cells[name])[0] for name in axes or ()]
    site = numbers_in([own[0] for own in points if len(own) == 1], 2)
    return replace(_FACTS, location=place_of(*site) if site else None, finish=_per_step)


def _per_step(reading: Reading) -> Reading:
    """With totals that cover their whole step."""
    totals = [name for name in reading.having("sum") if name not in reading.told]
    if not totals or reading.parts:
        return reading
    if reading.step.months:  # monthly means give a day's total, and name their month
        return _as_means(reading, totals, "a day's total").with_labels("start")
    if reading.step.ns >= DAY_NS:  # ERA5-Land's day before, or daily statistics of that day
        return replace(reading, labels=reading.labels | dict.fromkeys(totals, EITHER_LABEL))
    frame = reading.gapless().copy()
    starts = (frame.index - pd.Timedelta(reading.step.ns)).tz_convert("UTC")
    first_of_day = np.asarray(starts == starts.normalize())
    if not _accumulates(frame[totals].abs().to_numpy(), first_of_day):
        hourly = reading.step.ns == HOUR_NS
        return reading if hourly else _as_means(reading, totals, "one hour's total")
    steps = frame[totals].diff()
    steps.loc[first_of_day] = frame.loc[first_of_day, totals]
    # Packing into 16 bits lets an accumulation fall a little.
    frame[totals] = steps.mask((steps < 0) & (frame[totals].min() > -1e-4 * frame[totals].max()), 0)
    note = f"{listing(totals, 4)} accumulated from each midnight, and taken step by step"
    return replace(reading, frame=frame, notes=[*reading.notes, note])


def _accumulates(sizes: np.ndarray, first_of_day: np.ndarray) -> bool:
    """Whether a column rises through its days, and falls only as a new one starts."""
    changes = np.nan_to_num(np.diff(sizes, axis=0))
    by_day = changes[~first_of_day[1:]]
    rises, falls = by_day.clip(0).sum(0), -by_day.clip(max=0).sum(0)
    # A morning alone rises too, and an accumulation then shows in its evening's standstill.
    return bool(((falls < 0.01 * rises) & ((by_day > 0).sum(0) > 2)).any() and len(by_day) > 12)


def _as_means(reading: Reading, names: list[str], what: str) -> Reading:
    note = f"each value of {listing(names, 4)} is {what}, so a rate"
    kinds = reading.kinds | dict.fromkeys(names, "mean")
    return replace(reading, kinds=kinds, notes=[*reading.notes, note])
