"""Measured PV plants from a user's file, laid onto the grid's year."""

from pathlib import Path

import numpy as np
import pandas as pd

from finestep.adapters.files import read_series
from finestep.adapters.grid.feeder import YEAR
from finestep.resamplers import InputError, downsample, fill_gaps

QUARTERS_A_DAY = 96


def read_plants(
    path: Path, quarters: range, label: str | None = None, tz: str | None = None, fill: bool = False
) -> pd.DataFrame:
    """Each column as a share of its peak, complete for `quarters` and the day after them."""
    # Shares of the peak are the same for means and for totals.
    reading = read_series(path, label=label, tz=tz, default_kind="mean")
    frame = reading.differences().relabelled("start").frame
    if frame.index.to_series().diff().min() > pd.Timedelta("15min"):
        raise InputError(
            f"{path} is coarser than 15 minutes, so it holds no truth. Give finer data."
        )
    plants = downsample(frame, "15min")
    plants = onto_year(fill_gaps(plants) if fill else plants)
    needed = plants.iloc[quarters.start : quarters.stop + QUARTERS_A_DAY]
    missing = needed.isna().to_numpy()
    if missing.any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"{path} lacks {frame.columns[column]!r} for {needed.index[row]:%d %B %H:%M}, "
            "and the run needs its days and the day after. Choose another --start or, for a gap, "
            "add --pv-fill."
        )
    return plants


def onto_year(plants: pd.DataFrame, year: pd.DatetimeIndex = YEAR) -> pd.DataFrame:
    """Align quarters by UTC day of the year and time of day. Stamps without a zone are UTC."""
    plants = plants * np.sign(plants.sum())  # some meters count generation as negative
    if dark := [name for name, peak in plants.max().items() if not peak > 0]:
        raise InputError(f"The plant {dark[0]!r} never generates. Remove its column.")
    by_slot = (plants / plants.max()).groupby(_slots(plants.index)).first()
    slots = _slots(year)
    # A year of 365 days lends its last one twice.
    slots = np.where(
        (slots > by_slot.index[-1]) & (slots >= 366 * QUARTERS_A_DAY), slots - QUARTERS_A_DAY, slots
    )
    return by_slot.reindex(slots).set_axis(year).add_prefix("measured ")


def _slots(index: pd.DatetimeIndex) -> np.ndarray:
    utc = index.tz_convert("UTC") if index.tz else index
    return np.asarray(utc.day_of_year * QUARTERS_A_DAY + utc.hour * 4 + utc.minute // 15)
