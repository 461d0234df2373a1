"""The times of a net's profiles, as simbench and pandapower save them."""

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.timeseries import DAY_NS

from .feeder import YEAR, ZONE


def only_numbered(stamps: pd.Index) -> bool:
    """Whether the rows have no times, but numbers that count up by one."""
    return pd.api.types.is_numeric_dtype(stamps) and bool((np.diff(stamps) == 1).all())


def regular_times(stamps: pd.Index, numbered_step: pd.Timedelta) -> pd.DatetimeIndex:
    """An index with a zone and a `freq`. Numbered rows start in 2016, `numbered_step` apart."""
    if only_numbered(stamps):
        return pd.date_range(YEAR[0], periods=len(stamps), freq=numbered_step)
    try:
        given = _dates(stamps)
        step = given.to_series().diff().median()
        # simbench stamps its rows in naive local time, with the March gap and the October repeat.
        for zone in (ZONE, "UTC"):
            start = given[0] if given.tz else given[0].tz_localize(zone)
            index = pd.date_range(start, periods=len(stamps), freq=step)
            if (given == (index if given.tz else index.tz_localize(None))).all():
                return index
        raise ValueError("they are not evenly spaced")
    except (TypeError, ValueError) as error:
        raise InputError(f"The profiles' times cannot be used ({error}). Correct them.") from error


def _dates(stamps: pd.Index) -> pd.DatetimeIndex:
    if isinstance(stamps, pd.DatetimeIndex) and stamps[0].year == 1970:
        stamps = pd.Index(stamps.asi8)  # pandapower reads its milliseconds back as nanoseconds
    if not pd.api.types.is_numeric_dtype(stamps):
        return pd.DatetimeIndex(pd.to_datetime(stamps, dayfirst="." in str(stamps[0])[:6]))
    if stamps[0] < DAY_NS / 1e6:
        raise ValueError("they are neither dates nor row numbers that count up by one")
    # pandapower saves dates as milliseconds and drops their zone. Profiles begin at midnight.
    naive = pd.to_datetime(stamps, unit="ms")
    local = naive.tz_localize("UTC").tz_convert(ZONE)
    return local if local[0] == local[0].normalize() else naive
