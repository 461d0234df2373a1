"""What a worker does: train, upsample, and simulate."""

import datetime
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, Model, downsample, draws, upsample
from finestep.scenarios.case import Case
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.observation import Control, ProfileForecast, Site
from finestep.scenarios.study import method_options
from finestep.scenarios.training import fitted, needs_hold_out, training_data, trains
from finestep.scenarios.world import simulate

from .protocol import CAUSAL_PAST, CONTEXT, Run, halves, spans
from .user_code import UserCode, is_random, learns

Method = str | UserCode
_QUICK = {"csdi": {"visits": 1}, "gat": {"phases": 1}}


def folds(method: Method, lookahead: str) -> list[int | None]:
    """The halves that a method trains on. None stands for all coarse values."""
    if isinstance(method, UserCode):
        return [1, 0] if learns(method.fresh()) else []
    if needs_hold_out(method, causal=lookahead == "causal"):
        return [1, 0]
    return [None] if trains(method) else []


def train(case: Case, method: Method, step: str, fold: int | None, size: str) -> Any:
    profiles, scored = _steady(case), None
    if fold is not None:
        other_half = halves(profiles.index)[1 - fold]
        scored = profiles.index.slice_indexer(other_half.start, other_half.stop)
    if isinstance(method, UserCode):
        _seed_globals(0)
        return UserCode.of(method.name, method.fresh()(*training_data(profiles, step, scored)))
    options = {"steps": 2} | _QUICK.get(method, {}) if size == "quick" else {}
    return fitted(method, profiles, step, scored, **options)


def estimate(case: Case, method: Method, run: Run, *models: Any) -> pd.DataFrame:
    """The upsampled profiles. Of two fitted models, each does the half that it has not seen."""
    truth = _steady(case)
    coarse = downsample(truth, run.step)
    if len(models) == 2:
        first, second = halves(truth.index)
        known = coarse.loc[: first.stop + CONTEXT], coarse.loc[second.start - CONTEXT :]
        parts = (_upsampled(each, model, run) for each, model in zip(known, models, strict=True))
        fine = pd.concat(part.loc[half] for part, half in zip(parts, (first, second), strict=True))
    else:
        fine = _upsampled(coarse, models[0] if models else method, run)
    return fine.set_axis(case.feeder.profiles.index)


def simulate_run(
    case: Case, run: Run, size: str, user_controller: UserCode | None, fine: pd.DataFrame | None
) -> pd.DataFrame:
    truth = case.feeder.profiles
    profiles = truth if fine is None else fine
    if run.upsampled != "both":
        exact = truth.columns[(case.feeder.sizes_kw < 0) == (run.upsampled == "load")]
        profiles = profiles.assign(**truth[exact])
    possible = draws(downsample(_steady(case), run.step), "15min", run.draws) if run.draws else ()
    forecast = ProfileForecast(profiles, run.forecast == "persistence", run.measures, possible)
    case = case.with_battery_size(run.battery_size)
    controller = CONTROLLERS[run.controller] if user_controller is None else _made(user_controller)
    return pd.concat(
        simulate(replace(case, quarters=span.simulated), forecast, controller).iloc[span.warm_up :]
        for span in spans(truth.index, size, run.sampled)
    ).astype("float32")


def _steady(case: Case) -> pd.DataFrame:
    """The profiles on a clock that never changes, so that every coarse step is equally long."""
    profiles = case.feeder.profiles
    return profiles.tz_convert(datetime.timezone(profiles.index[0].utcoffset()))


def _made(controller: UserCode) -> Callable[[Case], Control]:
    def make(case: Case) -> Control:
        _seed_globals(0)
        item = controller.fresh()
        return cast(Control, item(Site.of(case)) if isinstance(item, type) else item)

    return make


def _upsampled(coarse: pd.DataFrame, method: Method | Model, run: Run) -> pd.DataFrame:
    item = method.fresh() if isinstance(method, UserCode) else method
    item = cast(Any, item() if isinstance(item, type) else item)
    if isinstance(item, str | Model):
        options = method_options(item) if isinstance(item, str) else {"method": item}
        lookahead = 0 if run.lookahead == "causal" else None
        return upsample(coarse, "15min", lookahead=lookahead, seed=run.seed, **options)

    _seed_globals(run.seed)
    step = pd.Timedelta(run.step)
    factor = step // pd.Timedelta("15min")
    index = pd.date_range(coarse.index[0], periods=len(coarse) * factor, freq="15min")
    seeded = is_random(item)

    def answer(start: int, stop: int) -> np.ndarray:
        # Each causal call has a seed of its own, or all hours would get the same noise.
        options = {"seed": run.seed * len(index) + stop} if seeded else {}
        given = item(coarse.iloc[start:stop].copy(), "15min", **options)
        return _checked(given, index[start * factor : stop * factor], coarse.columns)

    if run.lookahead == "full":
        return pd.DataFrame(answer(0, len(coarse)), index, coarse.columns)
    past = CAUSAL_PAST // step
    last = [answer(max(n - past, 0), n)[-factor:].copy() for n in range(1, len(coarse) + 1)]
    return pd.DataFrame(np.concatenate(last), index, coarse.columns)


def _checked(given: Any, index: pd.DatetimeIndex, columns: pd.Index) -> np.ndarray:
    if np.shape(given) != (len(index), len(columns)):
        raise InputError(
            f"The method gave the shape {np.shape(given)}, not {len(index), len(columns)}. It must "
            "give every quarter, those of the last interval too, for each column."
        )
    if isinstance(given, pd.DataFrame):
        if isinstance(given.index, pd.DatetimeIndex):
            given = given.reindex(index)
        if set(given.columns) == set(columns):
            given = given[columns]
    values = np.asarray(given, float)
    if not np.isfinite(values).all():
        raise InputError(
            "The method left a quarter without a finite value. Its stamps must mark starts, and "
            "it must cope with a single interval, which a causal run begins with."
        )
    return values


def _seed_globals(seed: int) -> None:
    """So that code which draws from the global generators repeats too."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
