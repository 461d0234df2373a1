"""Every method on every measured series, with no guide."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import METHODS, draws, quantiles
from finestep.resamplers.core import (
    Array,
    crps,
    highest_value_bias,
    mae,
    method_class,
    peak_bias,
    ramp_distance,
    rmse,
)

from .. import peers
from .series import ScoredSeries

DRAWS = 20
SEEDS = 4  # of those draws, that peaks and ramps are averaged over
CLASSICAL = ("hold", "linear", "cubic", "pchip")


def _noisy_spline(trial: ScoredSeries) -> Array:
    rng = np.random.default_rng(0)
    noise = [peers.gaussian_noise(trial.values, trial.factor, rng).ravel() for _ in range(DRAWS)]
    return trial.upsampled(method="spline") + np.array(noise)


def _delayed(trial: ScoredSeries) -> Array:
    """What a world sees with delay=1, held against the truth of the time that it arrives."""
    return np.r_[np.full(trial.factor, np.nan), trial.upsampled(lookahead=1)[: -trial.factor]]


# Each gives the fine values, or several draws of them.
CONTENDERS: dict[str, Callable[[ScoredSeries], Array]] = {
    "hold": partial(ScoredSeries.upsampled, method="hold"),
    "linear": partial(ScoredSeries.upsampled, method="linear", conserve=False),
    "cubic": lambda t: peers.through_energy(t.values, t.factor).ravel(),
    "pchip": lambda t: peers.pchip(t.values, t.factor).ravel(),
    "denton": lambda t: peers.disaggregate(t.values, t.factor, "denton").ravel(),
    "chow-lin": lambda t: peers.disaggregate(t.values, t.factor, "chow-lin-opt").ravel(),
    "spline": partial(ScoredSeries.upsampled, method="spline"),
    "gp": partial(ScoredSeries.upsampled, method="gp"),
    "gat": partial(ScoredSeries.upsampled, method="gat"),
    "auto": ScoredSeries.upsampled,
    "auto, lookahead 24": partial(ScoredSeries.upsampled, lookahead=24),
    "auto, lookahead 1": partial(ScoredSeries.upsampled, lookahead=1),
    "auto, lookahead 0": partial(ScoredSeries.upsampled, lookahead=0),
    "auto, lookahead 1, late": _delayed,
    "spline, lookahead 0": partial(ScoredSeries.upsampled, method="spline", lookahead=0),
    "spline + noise": _noisy_spline,
    "realistic": lambda t: np.array(draws(t.coarse, t.to, DRAWS)),
    "realistic, lookahead 0": lambda t: np.array(draws(t.coarse, t.to, SEEDS, lookahead=0)),
}


def _share_in_band(trial: ScoredSeries) -> float:
    """Of the true values, in the band from 10 to 90 %. Nights and other sure ones do not count."""
    low, high = quantiles(trial.coarse, trial.to, (0.1, 0.9), DRAWS).values()
    open_question = ((high > low) | (trial.truth != low)) & (low + trial.truth).notna()
    return float(trial.truth.between(low, high)[open_question].mean())


def unsupervised() -> list[str]:
    """The contenders, and any other of the library's methods that needs no fine data."""
    return list(dict.fromkeys([*CONTENDERS, *_by_need(False)]))


def _by_need(fine: bool) -> list[str]:
    return [name for name in METHODS if method_class(name).needs_fine == fine]


def _fitted(method: str, trial: ScoredSeries) -> Array:
    return trial.upsampled(method=trial.fitted(method))


def supervised(trial: ScoredSeries, **options: Any) -> dict[str, Callable[[ScoredSeries], Array]]:
    """The contenders that learn from the trial's earlier part. `options` are those of `unet`."""
    unet = cache(partial(trial.fitted, "unet", **options))
    # csdi takes minutes for each series, and has a table of its own.
    return {name: partial(_fitted, name) for name in _by_need(True) if name != "csdi"} | {
        "auto, calibrated": partial(_fitted, "auto"),
        "unet, untrained": lambda t: t.upsampled(method=t.fitted("unet", steps=0)),
        "unet": lambda t: t.upsampled(method=unet()),
        "unet, lookahead 0": lambda t: t.upsampled(method=unet(), lookahead=0),
    }


def score(trial: ScoredSeries, names: Iterable[str], **options: Any) -> Iterator[dict[str, Any]]:
    """A row for each method, and one for the best classical method on this series."""
    learners = supervised(trial, **options) if trial.earlier else {}
    contenders = CONTENDERS | learners
    truth, days = trial.truth.to_numpy(), trial.truth.index.normalize().asi8
    rows = {}
    for name in dict.fromkeys([*CLASSICAL, *names, "auto", *learners]):
        contender = contenders.get(name, partial(ScoredSeries.upsampled, method=name))
        started = time.perf_counter()
        results = np.atleast_2d(contender(trial))
        seconds = (time.perf_counter() - started) / len(results)
        peaks = np.array([peak_bias(result, truth, days) for result in results[:SEEDS]])
        highest = np.array([highest_value_bias(result, truth) for result in results[:SEEDS]])
        rows[name] = {
            "seconds": seconds,
            "rmse": rmse(results, truth),
            "mae": mae(results, truth),
            "crps": crps(results, truth),
            "ramps": np.mean([ramp_distance(result, truth) for result in results[:SEEDS]]),
            "peak_bias": peaks.mean(),
            "peak_error": np.abs(peaks).mean(),
            "highest_bias": highest.mean(),
            "highest_error": np.abs(highest).mean(),
            "above_highest": highest.clip(0).mean(),
            "in_band": _share_in_band(trial) if name == "realistic" else np.nan,
        }
    table = pd.DataFrame(rows).T
    classical = table.loc[list(CLASSICAL)]
    table.loc["classical"] = classical.loc[classical.rmse.idxmin()]
    table.loc["classical", "crps"] = classical.mae.min()
    for name, row in table.iterrows():
        yield {
            "method": name,
            "rmse_over_linear": row.rmse / table.rmse["linear"],
            "rmse_over_hold": row.rmse / table.rmse["hold"],
            "rmse_over_classical": row.rmse / table.rmse["classical"],
            "rmse_over_auto": row.rmse / table.rmse["auto"],
            "crps_over_classical_mae": row.crps / table.crps["classical"],
            "ramps_over_cubic": row.ramps / table.ramps["cubic"],
            "peak_bias_percent": 100 * row.peak_bias,
            "peak_error_percent": 100 * row.peak_error,
            "highest_bias_percent": 100 * row.highest_bias,
            "highest_error_percent": 100 * row.highest_error,
            "highest_error_of_hold_percent": 100 * table.highest_error["hold"],
            "above_highest_percent": 100 * row.above_highest,
            "in_band_percent": 100 * row.in_band,
            "seconds": row.seconds,
        }


def by_family(series: pd.DataFrame) -> pd.DataFrame:
    groups = series.drop(columns="series").groupby(["job", "method", "family"], sort=False)
    return groups.mean().assign(seconds=groups.seconds.sum()).reset_index()


def overall(families: pd.DataFrame) -> pd.DataFrame:
    beyond_hold = families.highest_error_percent - families.highest_error_of_hold_percent
    groups = families.assign(beyond_hold=beyond_hold).groupby(["job", "method"], sort=False)
    table = groups.agg(
        rmse_over_linear=("rmse_over_linear", "mean"),
        worst_over_classical=("rmse_over_classical", "max"),
        rmse_over_hold=("rmse_over_hold", "mean"),
        worst_over_hold=("rmse_over_hold", "max"),
        rmse_over_auto=("rmse_over_auto", "mean"),
        worst_over_auto=("rmse_over_auto", "max"),
        crps_over_classical_mae=("crps_over_classical_mae", "mean"),
        median_ramps_over_cubic=("ramps_over_cubic", "median"),
        worst_ramps_over_cubic=("ramps_over_cubic", "max"),
        peak_error_percent=("peak_error_percent", "mean"),
        median_highest_error_percent=("highest_error_percent", "median"),
        highest_error_over_hold=("highest_error_percent", "mean"),
        worst_highest_beyond_hold_points=("beyond_hold", "max"),
        worst_above_highest_percent=("above_highest_percent", "max"),
        in_band_percent=("in_band_percent", "mean"),
        seconds=("seconds", "sum"),
    )
    table["highest_error_over_hold"] /= groups.highest_error_of_hold_percent.mean()
    return table.reset_index()
