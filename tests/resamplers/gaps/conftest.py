"""Synthetic series whose hidden values are known."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from finestep.resamplers import GAP_METHODS, fit


class Make:
    @staticmethod
    def index(days, step="1h", start="2025-03-20", tz=None):
        rows = int(pd.Timedelta(days=days) / pd.Timedelta(step))
        return pd.date_range(start, periods=rows, freq=step, tz=tz)

    @classmethod
    def pv(cls, days=20, seed=0, clouds=0.6, **clock):
        """Sun from 06:00 to 18:00 on the sun's clock, dimmed by the day and by the hour."""
        index, rng = cls.index(days, **clock), np.random.default_rng(seed)
        hours = np.asarray((index - index[0]) / pd.Timedelta("1h"))
        sun = np.where((hours % 24 > 6) & (hours % 24 < 18), -np.cos(hours * np.pi / 12), 0)
        daily = rng.random(int(days) + 1)[(hours // 24).astype(int)]
        passing = np.interp(
            hours, np.arange(hours[-1] + 2), rng.random(int(np.ceil(hours[-1] + 2)))
        )
        return pd.Series(5 * sun * (1 - clouds * (0.7 * daily + 0.3 * passing)), index, name="pv")

    @classmethod
    def office(cls, days=20, seed=0, noise=0.1, **clock):
        """2 kW, and 10 kW from 08:00 to 17:00 on working days of the local clock."""
        index = cls.index(days, **clock)
        open_ = (index.hour >= 8) & (index.hour < 17) & (index.day_of_week < 5)
        wobble = noise * np.random.default_rng(seed).standard_normal(len(index))
        return pd.Series(2 + 8 * open_ + wobble, index, name="office")

    @staticmethod
    def holed(series, *gaps):
        """`series` without its values in each (first row, rows)."""
        series = series.copy()
        for start, length in gaps:
            series.iloc[start : start + length] = np.nan
        return series

    @classmethod
    @cache
    def method(cls, name, step="1h"):
        """A method by name; for `wgan` a barely trained model, as the contract must hold anyway."""
        return fit(name, cls.pv(10, step=step), epochs=2, width=8) if name == "wgan" else name


@pytest.fixture(scope="session")
def make():
    return Make


@pytest.fixture(scope="session", params=list(GAP_METHODS))
def name(request):
    return request.param


@pytest.fixture
def silent_logger():
    path = Path(os.environ.get("FINESTEP_DATA", ""), "train/pv_solardatatools_5min.csv.gz")
    if not path.is_file():
        pytest.skip("FINESTEP_DATA does not name the folder of measured data")
    return pd.read_csv(path, index_col="time", parse_dates=True).squeeze()
