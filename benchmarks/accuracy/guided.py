"""What guides and the clear sky add."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pvlib.location import Location

from finestep.resamplers import downsample
from finestep.resamplers.core import Array, rmse

from .. import peers
from .series import ScoredSeries

# The stations' own places are not in the files. This is the middle of Baden-Württemberg.
PV_LIVE = (48.6, 9.0)
AARGAU = (47.4, 8.1)  # the canton of AEW's plants


def with_guide(case: str, own: pd.Series, guide: pd.Series) -> Iterator[dict[str, Any]]:
    trial = ScoredSeries.of(own, "1h", "15min")
    fine = downsample(guide, trial.to).reindex(trial.truth.index)
    parts = fine.to_numpy().reshape(-1, trial.factor)
    results = {
        "chow-lin": peers.disaggregate(trial.values, trial.factor, "chow-lin-opt", parts).ravel(),
        "auto, guided": trial.upsampled(guides=fine),
        "auto, guided, lookahead 0": trial.upsampled(guides=fine, lookahead=0),
    }
    return _rows(case, trial, results)


def with_clear_sky(case: str, ghi: pd.Series) -> Iterator[dict[str, Any]]:
    trial = ScoredSeries.of(ghi, "1h", "15min")
    clear = ScoredSeries.of(Location(*PV_LIVE).get_clearsky(ghi.index)["ghi"], "1h", "15min")
    index = (trial.coarse / clear.coarse).where(clear.coarse > 10).clip(upper=2).ffill().bfill()
    interpolated = ScoredSeries(index, trial.truth, trial.to).upsampled(
        method="linear", conserve=False
    )
    results = {
        "clear-sky index, interpolated": interpolated * clear.truth.to_numpy(),
        "auto, location": trial.upsampled(location=PV_LIVE),
        "auto, lookahead 0": trial.upsampled(lookahead=0),
        "auto, location, lookahead 0": trial.upsampled(location=PV_LIVE, lookahead=0),
    }
    return _rows(case, trial, results)


def days_to_hours(case: str, own: pd.Series, guide: pd.Series) -> Iterator[dict[str, Any]]:
    own, guide = (each if each.index.tz else each.tz_localize("Etc/GMT-1") for each in (own, guide))
    trial = ScoredSeries.of(own, "1D", "1h")
    middles = trial.truth.index + pd.Timedelta("30min")
    clear = Location(*AARGAU).get_clearsky(middles)["ghi"].to_numpy().reshape(-1, trial.factor)
    results = {
        "clear sky, scaled": (clear * (trial.values / clear.mean(1))[:, None]).ravel(),
        "auto, location": trial.upsampled(location=AARGAU),
        "auto, guided": trial.upsampled(guides=downsample(guide, "1h")),
    }
    return _rows(case, trial, results)


def _rows(case: str, trial: ScoredSeries, results: dict[str, Array]) -> Iterator[dict[str, Any]]:
    results = {"auto": trial.upsampled(), **results}
    truth = np.where(np.isnan(sum(results.values())), np.nan, trial.truth)
    linear = rmse(trial.upsampled(method="linear", conserve=False), truth)
    for name, result in results.items():
        yield {
            "case": case,
            "method": name,
            "rmse_over_linear": rmse(result, truth) / linear,
            "rmse_over_unguided": rmse(result, truth) / rmse(results["auto"], truth),
        }
