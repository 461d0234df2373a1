from functools import cache

import numpy as np
import pandas as pd
import pytest

from finestep.resamplers import METHODS, fit


def _series(values, start="2025-01-01", freq="h", tz=None, name=None):
    index = pd.date_range(start, periods=len(values), freq=freq, tz=tz)
    return pd.Series(values, index, float, name)


@cache
def _trained(name, instant):
    values = 2 + np.sin(np.arange(600) / 3) + np.random.default_rng(0).normal(0, 0.2, 600)
    return fit(name, _series(values), "15min", kind="instant" if instant else "mean", steps=15)


@pytest.fixture(scope="session")
def series():
    return _series


@pytest.fixture(scope="session", params=METHODS)
def method(request):
    """Each method, for a kind of value. One that trains itself is fitted beforehand."""
    name = request.param
    return lambda kind="mean": (
        _trained(name, kind in ("instant", "angle")) if name == "gat" else name
    )


@pytest.fixture(scope="session")
def house():
    """Quarters of a made-up house: a base load, and appliances that run for a while."""

    def make(seed, days=28):
        rng = np.random.default_rng(seed)
        minutes = 0.2 + np.convolve(rng.random(days * 1440) < 0.006, np.ones(14), "same") * 1.8
        return _series(minutes.reshape(-1, 15).mean(1), freq="15min")

    return make
