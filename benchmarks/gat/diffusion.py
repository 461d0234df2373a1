"""`csdi`, always scored on a half of the data that it has not learnt from."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from finestep.adapters.grid.reading import read_feeder
from finestep.resamplers import downsample, draws, fit, upsample
from finestep.resamplers.core import Array, crps, mae, rmse
from finestep.scenarios.case import RURAL

from ..accuracy.series import HOURLY, SMALL_FAMILIES, ScoredSeries, read_scored, scored_series
from ..parallel import Row, rows_of
from ..setting import PV_FILE, Setting

DRAWS = 8


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    """A model for each series. Draws are scored as draws, and their mean as a guess."""
    cases = [
        (labels["family"], trial.second_half(), options(setting))
        for labels, trial in scored_series(setting, SMALL_FAMILIES, HOURLY)
    ]
    runs = rows_of(_alone, cases, "Training")
    families = runs.groupby(["family", "method"], sort=False).mean().reset_index()
    overall = families.drop(columns="family").groupby("method", sort=False).mean().reset_index()
    return {"csdi": pd.concat([families, overall.assign(family="all")])}


def together(setting: Setting) -> dict[str, pd.DataFrame]:
    """One model for unlike series: the rural feeder's profiles, and two measured PV plants."""
    profiles, plants = read_feeder(RURAL).profiles, read_scored(setting, PV_FILE)
    plants = plants[plants.index.ceil("h")[0] :]
    days = min(len(profiles), len(plants)) // 96
    values = np.hstack([each.to_numpy()[: 96 * days] for each in (profiles, plants)])
    clock = pd.date_range("2016", periods=len(values), freq="15min")
    fine = pd.DataFrame(values, clock, [*profiles, *plants])
    halves = fine.iloc[: 96 * (days // 2)], fine.iloc[96 * (days // 2) :]
    cases = [(*halves, options(setting)), (*halves[::-1], options(setting))]
    drawn = pd.concat(rows_of(_other_half, cases, "Training").drawn.tolist()).sort_index()
    held = upsample(downsample(fine, "1h"), "15min", method="hold")
    ratios = [rmse(drawn[name], held[name]) / rmse(fine[name], held[name]) for name in fine]
    return {"csdi_together": pd.DataFrame({"series": fine.columns, "detail_over_true": ratios})}


def options(setting: Setting) -> dict[str, Any]:
    """Those of `csdi` at this size."""
    return setting.pick({"steps": 4, "visits": 1, "width": 8}, {}, {"steps": 10_000})


def _alone(family: str, trial: ScoredSeries, options: dict[str, Any]) -> Iterator[Row]:
    truth, held = trial.truth.to_numpy(), np.repeat(trial.values, trial.factor)
    linear = rmse(trial.upsampled(method="linear", conserve=False), truth)
    methods = {"csdi": trial.fitted("csdi", **options), "realistic": "realistic"}
    for name, method in methods.items():
        drawn: Array = np.array(draws(trial.coarse, trial.to, DRAWS, method=method))
        yield {
            "family": family,
            "method": name,
            "crps_over_hold_mae": crps(drawn, truth) / mae(held, truth),
            "detail_over_true": np.mean([rmse(each, held) for each in drawn]) / rmse(truth, held),
            "mean_of_draws_rmse_over_linear": rmse(drawn.mean(0), truth) / linear,
        }


def _other_half(
    known: pd.DataFrame, scored: pd.DataFrame, options: dict[str, Any]
) -> Iterator[Row]:
    model = fit("csdi", downsample(known, "1h"), "15min", fine=known, **options)
    yield {"drawn": upsample(downsample(scored, "1h"), "15min", method=model)}
