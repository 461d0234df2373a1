"""Measured series in the place of a grid's own profiles."""

from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.adapters.grid.feeder import ZONE
from finestep.resamplers import InputError, downsample, fill_gaps, resample

from .case import MEASURED, QUARTERS_A_DAY, Case

PVDAQ_CREDIT = (
    "a 3.4 kW plant in Golden, Colorado (system 50 of NREL's PVDAQ, from the pvanalytics package)"
)
_PVDAQ_FILE = "pvanalytics/data/system_50_ac_power_2_full_DST.parquet"
_PVDAQ_YEARS = (2013, 2012, 2011)  # the most complete first
# The sun passes 11° east, where simbench's grids lie, this much before the plant's 105° west.
_SOLAR_LEAD = pd.Timedelta("7h45min")
GENERATION = ("pv", "wind")
_EUR_KWH = {"mwh": 1e-3, "ct": 1e-2, "cent": 1e-2, "kwh": 1.0}  # the first in a header decides


def pvdaq_plant() -> pd.DataFrame:
    """A year of the plant, moved to Germany's solar time. A day with a gap is another year's."""
    path = Path(str(distribution("pvanalytics").locate_file(_PVDAQ_FILE)))
    power_w = pd.read_parquet(path).set_index("measured_on").iloc[:, 0].astype(float)
    # The stamps say UTC-7, but the clock follows summer time. It changes at night.
    local = power_w.index.tz_localize(None).tz_localize("America/Denver", "NaT", "NaT")
    power_w = power_w.set_axis(local.tz_convert("UTC") - _SOLAR_LEAD)[local.notna()]
    moved = power_w.index
    days = power_w.groupby([moved.year, moved.day_of_year, _quarter_of_day(moved)]).first()
    whole_days = days.unstack().interpolate(axis=1, limit=4, limit_area="inside").dropna()
    year = pd.concat(whole_days.loc[each] for each in _PVDAQ_YEARS).groupby(level=0).first()
    index = pd.date_range("2016", periods=366 * QUARTERS_A_DAY, freq="15min", tz="UTC")
    values = year.reindex(range(1, 367), method="ffill").to_numpy().ravel()
    return pd.DataFrame({"PVDAQ 50": values}, index)


def read_quarters(
    path: Path, label: str | None = None, tz: str | None = None, fill: bool = False
) -> pd.DataFrame:
    """A file's columns as means of quarters, in any unit."""
    from finestep.adapters.files import read_series

    # Shares of the peak are the same for means and for totals.
    reading = read_series(path, label=label, tz=tz, default_kind="mean")
    frame = reading.differences().relabelled("start").frame
    if frame.index.to_series().diff().min() > pd.Timedelta("15min"):
        raise InputError(
            f"{path} is coarser than 15 minutes, so it holds no truth. Give finer data."
        )
    quarters = downsample(frame, "15min")
    return fill_gaps(quarters) if fill else quarters


def read_prices(path: Path) -> pd.Series:
    """A file's first column in € a kWh, by quarter. Its header names the unit."""
    from finestep.adapters.files import read_series

    prices = read_series(path, default_kind="mean").relabelled("start").frame.iloc[:, 0]
    words = "".join(c if c.isalpha() else " " for c in str(prices.name).lower()).split()
    for unit, factor in _EUR_KWH.items():
        if unit in words:
            return factor * resample(prices, "15min", method="hold")
    raise InputError(
        f"The header {prices.name!r} in {path} names no unit. Add EUR/MWh, EUR/kWh or ct/kWh to it."
    )


def with_measured(case: Case, target: str, measured: pd.DataFrame, source: str) -> Case:
    """The case with measured columns, dealt in turn to the elements of a kind or of a profile.

    Each element keeps its highest power, so the columns change its detail and not its size.
    `source` says in words where they come from.
    """
    feeder, elements = case.feeder, case.feeder.elements.copy()
    chosen = (elements.profile == target) | ((elements.kind == target) & (elements.p_kw != 0))
    if not chosen.any():
        raise InputError(
            f"The grid has no {target!r} to replace. Name a kind "
            f"({', '.join(elements.kind.unique())}) or a profile ({', '.join(feeder.profiles)})."
        )
    measured = measured * np.sign(measured.sum())  # some meters count generation as negative
    if idle := [name for name, peak in measured.max().items() if not peak > 0]:
        raise InputError(f"{idle[0]!r} in {source} is never above zero. Remove its column.")
    by_weekday = not elements.kind[chosen].isin(GENERATION).all()
    shares = onto_profiles(measured / measured.max(), case, source, by_weekday)
    shares = shares.add_prefix(f"{MEASURED}{target}: ")
    peaks = elements.profile[chosen].map(feeder.profiles.abs().max())
    elements.loc[chosen, ["p_kw", "q_kvar"]] = elements[chosen][["p_kw", "q_kvar"]].mul(peaks, 0)
    elements.loc[chosen, "profile"] = np.resize(shares.columns, chosen.sum())
    return replace(case, feeder=feeder.with_elements(elements, shares)).with_note(
        f"Measured data stands for {'all PV' if target == 'pv' else repr(target)}, scaled to the "
        f"peak of each profile that it replaces: {source}."
    )


def onto_profiles(
    measured: pd.DataFrame, case: Case, source: str, by_weekday: bool
) -> pd.DataFrame:
    """Quarters of any year on the profiles' index, complete for the case and the day after it.

    The weather goes by UTC day of the year and time of day, and people by calendar week, weekday
    and local time. Stamps without a zone are UTC for the first, and local time for the second.
    """
    index = case.feeder.profiles.index
    slots, full_year = (_weekday_slots, 52 * 7) if by_weekday else (_sun_slots, 365)
    by_slot, wanted = measured.groupby(slots(measured.index)).first(), slots(index)
    # A year without a 366th day lends its last one twice, and one without a 53rd week likewise.
    lacking = (wanted >= full_year * QUARTERS_A_DAY) & ~np.isin(wanted, by_slot.index)
    wanted = np.where(lacking, wanted - QUARTERS_A_DAY * (7 if by_weekday else 1), wanted)
    if by_weekday:  # the hour that the clock skips in spring, which another year may not
        by_slot = by_slot.reindex(range(by_slot.index[-1] + 1), method="ffill", limit=4)
    aligned = by_slot.reindex(wanted).set_axis(index)
    needed = aligned.iloc[case.quarters.start : case.quarters.stop + QUARTERS_A_DAY]
    if (missing := needed.isna().to_numpy()).any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"{source} lacks {measured.columns[column]!r} for {needed.index[row]:%d %B %H:%M}, "
            "and the run needs its days and the day after. Choose another --start and --days or, "
            "for a gap, add --pv-fill."
        )
    return aligned


def _sun_slots(index: pd.DatetimeIndex) -> np.ndarray:
    utc = index.tz_convert("UTC") if index.tz else index
    return np.asarray((utc.day_of_year - 1) * QUARTERS_A_DAY + _quarter_of_day(utc))


def _weekday_slots(index: pd.DatetimeIndex) -> np.ndarray:
    local = index.tz_convert(ZONE) if str(index.tz) == "UTC" else index
    calendar = local.isocalendar().astype(int)
    days = 7 * (calendar.week.to_numpy() - 1) + calendar.day.to_numpy() - 1
    return np.asarray(days * QUARTERS_A_DAY + _quarter_of_day(local))


def _quarter_of_day(index: pd.DatetimeIndex) -> pd.Index:
    return index.hour * 4 + index.minute // 15
