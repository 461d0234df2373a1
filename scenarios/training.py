"""What a method may learn from, in the scenario and in the study."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep import resamplers
from finestep.adapters.cache import cache_path, cached
from finestep.resamplers import Model, downsample, fit, load
from finestep.resamplers.core import method_class

from .case import QUARTERS_A_DAY, Case
from .choices import Method
from .user_code import UserCode, learns, seed_globals

Fold = tuple[int, int] | None  # the rows that a model is scored on; None if it may see them all
_QUICK = {"csdi": {"visits": 1}, "gat": {"phases": 1}}  # beside two steps of training


def folds(case: Case, method: Method, causal: bool) -> list[Fold]:
    """One for each model that the method needs, and none if it does not train.

    A method that learns from fine values must not learn where it is scored. One that learns from
    coarse values alone may see all that it is given anyway. In a causal run, that is no future.
    """
    if isinstance(method, UserCode):
        trains = held_out = learns(method.fresh())
    else:
        model_class = method_class(method)
        trains = model_class.trains_itself or model_class.needs_fine
        held_out = model_class.needs_fine or causal
    if not (trains and held_out):
        return [None] if trains else []
    length, quarters = len(case.feeder.profiles), case.quarters
    # A controller looks a day ahead, and under persistence a day back.
    seen = max(quarters.start - QUARTERS_A_DAY, 0), min(quarters.stop + QUARTERS_A_DAY, length)
    middle = QUARTERS_A_DAY * (length // QUARTERS_A_DAY // 2)
    if not causal and seen[1] - seen[0] <= middle:
        return [seen]
    halves = (0, middle), (middle, length)
    return [half for half in halves if half[0] < seen[1] and seen[0] < half[1]]


def train(
    case: Case, method: Method, step: str, fold: Fold, quick: bool = False, **options: Any
) -> Model | UserCode:
    """The method, trained for one of its `folds`. A `quick` training is only a check."""
    coarse, fine = training_data(steady_profiles(case), step, fold and slice(*fold))
    if isinstance(method, UserCode):
        seed_globals(0)
        return UserCode.of(method.name, method.fresh()(coarse, fine))
    if quick:
        options |= {"steps": 2} | _QUICK.get(method, {})
    return trained(method, coarse, fine if method_class(method).needs_fine else None, **options)


def steady_profiles(case: Case) -> pd.DataFrame:
    """The profiles on a clock that never changes, so that every coarse step is equally long."""
    profiles = case.feeder.profiles
    return profiles.tz_convert(datetime.timezone(profiles.index[0].utcoffset()))


def training_data(
    profiles: pd.DataFrame, step: str, scored: slice | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The coarse and the fine values to learn from, without the fine ones of the `scored` rows.

    Where those rows reach the start or the end, their coarse values are left out too.
    """
    allowed = np.ones(len(profiles), bool)
    if scored is not None:
        allowed[scored] = False
    rows = np.flatnonzero(allowed)
    span = slice(rows[0], rows[-1] + 1) if len(rows) else slice(None)
    fine = profiles.copy()
    fine.iloc[~allowed] = np.nan
    return downsample(profiles.iloc[span], step), fine.iloc[span]


def trained(
    method: str, coarse: pd.DataFrame, fine: pd.DataFrame | None = None, **options: Any
) -> Model:
    """One model for all profiles, trained once for this data and this code."""
    inputs = b"".join(np.asarray(data).tobytes() for data in (coarse, 0 if fine is None else fine))
    inputs += repr((options, coarse.index[:2], list(coarse))).encode()
    path = cache_path(method, inputs, Path(resamplers.__file__).parent.rglob("*.py"), ["torch"])
    return cached(
        path, lambda: fit(method, coarse, "15min", fine=fine, **options), Model.save, load
    )
