from functools import cache

import numpy as np
import pandas as pd
import pytest

from finestep.resamplers import METHODS, downsample, fit

# The methods that must be fitted, and options that keep them quick.
SMALL = {
    "gat": {},
    "csdi": {"visits": 3, "width": 8},
    "unet": {"window": 8, "width": 4, "layers": 1},
}


def _series(values, start="2025-01-01", freq="h", tz=None, name=None):
    index = pd.date_range(start, periods=len(values), freq=freq, tz=tz)
    return pd.Series(values, index, float, name)


@cache
def _trained(name, kind, to):
    minutes = np.arange(600 * 60)
    values = 2 + np.sin(minutes / 180) + np.random.default_rng(0).normal(0, 1, len(minutes))
    fine = downsample(_series(values, freq="min"), to, kind=kind)
    options = SMALL[name] | ({} if name == "gat" else {"fine": fine})
    model = fit(name, downsample(fine, "1h", kind=kind), to, kind=kind, steps=15, **options)
    if name == "gat":  # however little it has learnt, its network must take part
        model.recipe.generator.trust.fill_(1)
    if name == "unet":
        model.predictors["own"].trust[:] = 1
        weight = model.predictors["own"].network.backbone.out.weight.detach().numpy()
        weight += np.random.default_rng(0).normal(0, 0.2, weight.shape)
    return model


@pytest.fixture(scope="session")
def series():
    return _series


@pytest.fixture(scope="session", params=METHODS)
def method(request):
    """Each method, for a kind of value and a fine step. Those that learn are fitted beforehand."""

    def ready(kind="mean", to="15min"):
        if request.param not in SMALL:
            return request.param
        to = "15min" if request.param == "gat" else to  # gat takes any factor
        return _trained(request.param, "instant" if kind in ("instant", "angle") else "mean", to)

    return ready


@pytest.fixture(scope="session")
def house():
    """Quarters of a made-up house: a base load, and appliances that run for a while."""

    def make(seed, days=28):
        rng = np.random.default_rng(seed)
        minutes = 0.2 + np.convolve(rng.random(days * 1440) < 0.006, np.ones(14), "same") * 1.8
        return _series(minutes.reshape(-1, 15).mean(1), freq="15min")

    return make
