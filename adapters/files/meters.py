"""From a meter's readings to the use in each interval."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from finestep.resamplers.core import meter_use, restarts

if TYPE_CHECKING:
    from .reading import Reading


def as_use(reading: Reading, fill: bool) -> Reading:
    """See `Reading.differences`."""
    meters = reading.having("cumulative")
    if not meters:
        return reading
    kinds = reading.kinds | dict.fromkeys(meters, "sum")
    origins = reading.origins | dict.fromkeys(meters, "from a meter's readings")
    counting = replace(reading, origins=origins).with_series(
        {name: _counted_on(reading.series(name)) for name in meters}
    )
    if reading.parts:
        uses = {name: _use_between(counting.parts[name]) for name in meters}
        return replace(counting.with_series(uses), kinds=kinds)

    frame, notes = counting.gapless().copy(), list(reading.notes)
    if fill and frame[meters].isna().any(axis=None) and frame[meters].notna().any(axis=None):
        filled = counting.only(meters).filled().frame
        if estimated := filled.count().sum() - frame[meters].count().sum():
            notes.append(f"{estimated:,} missing readings estimated between their neighbours")
        frame[meters] = filled
    for name in meters:
        frame[name] = meter_use(frame[name].to_numpy())
        if reading.labels[name] == "end":
            frame[name] = frame[name].shift(1)
    # The use lies between two readings, so no reading marks its middle.
    labels = reading.labels | {name: "start" for name in meters if reading.labels[name] != "end"}
    if len(meters) == frame.shape[1] and len(frame) > 1:
        frame = frame.iloc[1:] if set(reading.labels.values()) == {"end"} else frame.iloc[:-1]
    return replace(counting, frame=frame, kinds=kinds, labels=labels, centre_ns=None, notes=notes)


def _counted_on(readings: pd.Series) -> pd.Series:
    """A meter's readings, counted on past each rollover."""
    rows, tops = restarts(readings.to_numpy())
    return readings + np.bincount(rows, np.nan_to_num(tops), len(readings)).cumsum()


def _use_between(readings: pd.Series) -> pd.Series:
    known = readings.dropna()
    spans = pd.IntervalIndex.from_breaks(known.index, "left")
    return pd.Series(meter_use(known.to_numpy())[:-1], spans, name=readings.name)
