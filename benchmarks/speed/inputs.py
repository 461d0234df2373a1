"""What is timed on: made-up series at each size, and models that were fitted in a moment."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import Model, fit, upsample
from finestep.resamplers.core import method_class

from ..setting import Setting

WEEK_H, YEAR_H = 168, 8760
DAY, YEAR, DECADE, HUNDRED, THOUSAND = "a day", "a year", "ten years", "100 series", "1,000 series"
TENTHS = {DECADE: YEAR, THOUSAND: HUNDRED}


def shapes(setting: Setting, many_hours: int) -> dict[str, tuple[int, int]]:
    """The hours and series of each size. `quick` keeps the names, and shrinks all but the day."""
    year, series, span = setting.pick((48, 1, 48), *[(YEAR_H, 100, many_hours)] * 2)
    return {
        DAY: (24, 1),
        YEAR: (year, 1),
        DECADE: (10 * year, 1),
        HUNDRED: (span, series),
        THOUSAND: (span, 10 * series),
    }


def made_up_loads(hours: int, series: int) -> pd.DataFrame:
    """Half are loads with a daily shape and noise, and half are PV plants."""
    index = pd.date_range("2011-01-01", periods=hours, freq="h", tz="Europe/Berlin")
    wave = -np.cos(index.hour.to_numpy() * np.pi / 12)[:, None]
    shapes = np.where(np.arange(series) % 2, wave.clip(0), 2 + wave)
    values = shapes * np.random.default_rng(hours + series).lognormal(0, 0.3, shapes.shape)
    return pd.DataFrame(values.round(3), index).add_prefix("load_").add_suffix("_kw")


def quarters(hours: pd.DataFrame) -> pd.DataFrame:
    smooth = upsample(hours, "15min", method="linear")
    noise = np.random.default_rng(0).uniform(0, 0.1, (len(hours), 1)) * [1, -1, -1, 1]
    return smooth.mul(1 + noise.ravel(), axis=0)


def with_gaps(hours: pd.DataFrame) -> pd.DataFrame:
    """Four hours in every 37 are missing."""
    return hours.mul(np.where((np.arange(len(hours)) + 27) % 37 < 4, np.nan, 1), axis=0)


def with_change_of_step(hours: pd.DataFrame) -> pd.DataFrame:
    """Hours in the first half, and quarters in the second, as when a meter is replaced."""
    half = len(hours) // 2
    return pd.concat([hours[:half], quarters(hours[half:])])


def as_log(hours: pd.DataFrame) -> pd.DataFrame:
    """Each row up to 50 minutes late, as from a logger that writes when a value changes."""
    late_s = np.random.default_rng(0).integers(3000, size=len(hours))
    return hours.set_axis(hours.index + pd.to_timedelta(late_s, "s"))


def with_known_quarters(hours: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hours, and every ninth of their quarters."""
    return hours, quarters(hours)[::9]


def learns(name: str, fills: bool = False) -> bool:
    learner = method_class(name, "fill_gaps" if fills else "upsample")
    return learner.needs_fine or learner.trains_itself


@cache
def ready(name: str, fills: bool = False) -> str | Model:
    """The method as `upsample` or `fill_gaps` takes it. Longer training would run no slower."""
    if not learns(name, fills):
        return name
    hours = made_up_loads(6 * WEEK_H, 1)
    if fills:
        return fit(name, hours, batches=5)
    fine = quarters(hours) if method_class(name).needs_fine else None
    model: Any = fit(name, hours, "15min", fine=fine, steps=5)
    if name == "unet":  # so short a training earns no trust, and its network would be skipped
        model.predictors["own"].trust[:] = 1
    return model
