"""A case's coarse values, and their forecasts, upsampled by any method."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import pandas as pd

from finestep.resamplers import Model, downsample, upsample

from .case import QUARTERS_A_DAY, Case
from .choices import Method
from .forecasts import checked_answer
from .observation import rows_of
from .runs import Run
from .training import Fold, steady_profiles
from .user_code import UserCode, is_random, seed_globals

Models = Mapping[Fold, Model | UserCode]
PAST = pd.Timedelta(days=7)  # that a method sees before a forecast, or before a causal call
_CONTEXT = pd.Timedelta(days=28)  # of coarse values, on each side of what a trained model does


def method_options(name: str) -> dict[str, Any]:
    """`linear` is the textbook one, which does not keep each hour's energy."""
    return {"method": name, "conserve": name != "linear"}


def coarse_profiles(case: Case, step: str = "1h") -> pd.DataFrame:
    return downsample(steady_profiles(case), step)


def upsampled_profiles(case: Case, run: Run, method: Method, models: Models) -> pd.DataFrame:
    """From the true coarse values. Each of the `models` does the rows that it has not seen."""
    coarse, index = coarse_profiles(case, run.step), case.feeder.profiles.index
    by_fold: Mapping[Fold, Method | Model] = models if models else {None: method}
    parts = []
    for fold, model in by_fold.items():
        start, stop = fold or (0, len(index))
        first, last = index[start], index[stop - 1]
        until = last if run.lookahead == "causal" else last + _CONTEXT
        known = coarse[(coarse.index >= first - _CONTEXT) & (coarse.index <= until)]
        if isinstance(model, UserCode):  # which need not cope with gaps outside the run
            known = known.fillna(0.0)
        fine = _upsampled(known, model, run).tz_convert(index.tz)
        parts.append(fine.loc[first:last])
    return pd.concat(parts).reindex(index)


def upsampled_forecasts(
    case: Case, run: Run, method: Method, models: Models, issued: Mapping[int, pd.DataFrame]
) -> dict[int, np.ndarray]:
    """By day, the quarters of that day's forecast. The method sees it after the days before it.

    The method "truth" stands for no error of upsampling: it has the forecast's coarse values, with
    the true detail within them.
    """
    truth, coarse = case.feeder.profiles.to_numpy(), coarse_profiles(case, run.step)
    factor, quarters = len(truth) // len(coarse), {}
    for day, forecast in issued.items():
        rows = day * QUARTERS_A_DAY + np.arange(len(forecast) * factor)
        true_fine = rows_of(truth, rows)
        true_coarse = true_fine.reshape(len(forecast), factor, -1).mean(1)
        # Where measured data has a gap after the run, no error is known.
        true_coarse = np.where(np.isnan(true_coarse), forecast, true_coarse)
        if run.method == "truth":
            error = run.forecast_error_share * (forecast - true_coarse)
            quarters[day] = true_fine + upsample(error, "15min", method="spline").to_numpy()
            continue
        if run.forecast_error_share != 1:
            forecast = true_coarse + run.forecast_error_share * (forecast - true_coarse)
        now = forecast.index[0]
        past = coarse[(coarse.index >= now - PAST) & (coarse.index < now)].fillna(0.0)
        known = pd.concat([past, forecast]).asfreq(run.step)
        unseen = [each for fold, each in models.items() if fold is None or fold[0] <= rows[0]]
        fine = _upsampled(known, unseen[-1] if unseen else method, run)
        quarters[day] = fine.to_numpy()[-len(rows) :]
    return quarters


def _upsampled(coarse: pd.DataFrame, method: Method | Model, run: Run) -> pd.DataFrame:
    item = method.fresh() if isinstance(method, UserCode) else method
    item = cast(Any, item() if isinstance(item, type) else item)
    if isinstance(item, str | Model):
        options = method_options(item) if isinstance(item, str) else {"method": item}
        lookahead = 0 if run.lookahead == "causal" else None
        return upsample(coarse, "15min", lookahead=lookahead, seed=run.seed, **options)

    seed_globals(run.seed)
    coarse, step = coarse.asfreq(run.step), pd.Timedelta(run.step)
    factor = step // pd.Timedelta("15min")
    index = pd.date_range(coarse.index[0], periods=len(coarse) * factor, freq="15min")
    seeded = is_random(item)

    def answer(start: int, stop: int) -> np.ndarray:
        # Each causal call has a seed of its own, or all hours would get the same noise.
        options = {"seed": run.seed * len(index) + stop} if seeded else {}
        given = item(coarse.iloc[start:stop].copy(), "15min", **options)
        return checked_answer(
            "method", given, index[start * factor : stop * factor], coarse.columns
        )

    if run.lookahead == "full":
        return pd.DataFrame(answer(0, len(coarse)), index, coarse.columns)
    past = PAST // step
    last = [answer(max(n - past, 0), n)[-factor:].copy() for n in range(1, len(coarse) + 1)]
    return pd.DataFrame(np.concatenate(last), index, coarse.columns)
