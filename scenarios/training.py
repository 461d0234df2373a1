"""What a method may learn from, in the scenario and in the study."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep import resamplers
from finestep.adapters.cache import cache_path, cached
from finestep.resamplers import Model, downsample, fit, load
from finestep.resamplers.core import method_class


def trains(method: str) -> bool:
    return method_class(method).trains_itself or method_class(method).needs_fine


def needs_hold_out(method: str, causal: bool) -> bool:
    """Whether it must not learn where it is scored.

    That holds for a method that learns from fine values. One that learns from coarse values alone
    may see all that it is given anyway, which in a causal run is not the future.
    """
    return method_class(method).needs_fine or (causal and trains(method))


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


def fitted(
    method: str, profiles: pd.DataFrame, step: str, scored: slice | None, **options: Any
) -> Model:
    """One of finestep's methods, trained on `training_data`."""
    coarse, fine = training_data(profiles, step, scored)
    return trained(method, coarse, fine if method_class(method).needs_fine else None, **options)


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
