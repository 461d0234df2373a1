"""`score`: which method brings a user's own fine data back best."""

import time
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core import scores
from ..core.errors import InputError
from ..core.kinds import SHAPED, meter_use
from ..core.methods import METHODS, Method, method_class, resolve
from ..core.model import Model
from ..core.progress import track
from ..core.task import Array
from ..timeseries.clock import Step, StepLike
from ..timeseries.columns import ByColumn, by_column
from ..timeseries.frames import Table
from .downsample import downsample
from .upsample import upsample


def score(
    fine: pd.Series | pd.DataFrame,
    step: StepLike,
    *,
    methods: Sequence[Method] | str | None = None,
    to: StepLike | None = None,
    kind: ByColumn = "mean",
    label: ByColumn = "start",
    seed: int = 0,
) -> pd.DataFrame:
    """Coarsen `fine` to `step`, bring it back with each method, and compare with the original.

    Args:
        fine: Measured values, as a Series or DataFrame with a DatetimeIndex.
        step: The coarse step to start from, such as "1h".
        methods: Names, fitted models or their files. By default, all that need no training.
        to: The step to score at. By default, that of `fine`.
        kind: What a value is, as for `upsample`. A meter is scored by its use.
            Kinds that no method shapes, such as a price, are left out.
        label: Whether a stamp marks the "start", the "end" or the "middle" of its interval.
        seed: For methods that draw or train.

    Returns:
        A row for each `method`, the least error first, with the mean over the columns of:
        `error_percent`, the RMSE over the data's standard deviation; `peak_bias_percent`, of the
        mean daily peak; and `ramp_error_percent`, the distance between the distributions of
        step-to-step changes over the true mean change. `seconds` is the time to upsample. A single
        column also gets `rmse` and `mae`, in its own unit.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> quarters = pd.date_range("2025", periods=192, freq="15min")
        >>> load_kw = pd.Series(2 + np.sin(np.arange(192) / 9), quarters)
        >>> score(load_kw, "1h", methods=["hold", "spline"])["method"].tolist()
        ['spline', 'hold']
    """
    own_step = Table.of(fine, what="fine").step
    target, coarse_step = own_step if to is None else Step.parse(to, "`to`"), Step.parse(step)
    if coarse_step.ns <= target.ns:
        raise InputError(
            f"{coarse_step} is not coarser than the step of {target} to score at. "
            "Give fine data, and the coarse step that you want to start from."
        )
    truth = downsample(fine, str(target), kind=kind, label=label)
    coarse = downsample(truth, step, kind=kind, label=label, step=str(target))
    rows = []
    chosen = [methods] if isinstance(methods, str) else _untrained() if methods is None else methods
    models = [resolve(method) for method in chosen]  # loading is no part of a method's time
    if not models:
        raise InputError("`methods` is empty. Name at least one, or leave it out.")
    for method, model in track(list(zip(chosen, models, strict=True)), "Scoring", len(models)):
        began = time.perf_counter()
        ready = model if isinstance(model, Model) else method
        result = upsample(
            coarse, str(target), method=ready, kind=kind, label=label, step=step, seed=seed
        )
        seconds = time.perf_counter() - began
        name = method.name if isinstance(method, Model) else str(method)
        figures = _mean_scores(pd.DataFrame(result), pd.DataFrame(truth), kind)
        rows.append({"method": name, **figures, "seconds": seconds})
    return pd.DataFrame(rows).sort_values("error_percent", kind="stable", ignore_index=True)


def _untrained() -> list[str]:
    classes = {name: method_class(name) for name, entry in METHODS.items() if not entry.needs_torch}
    return [name for name, each in classes.items() if not (each.needs_fine or each.trains_itself)]


def _mean_scores(result: pd.DataFrame, truth: pd.DataFrame, kind: ByColumn) -> dict[str, float]:
    """The mean over the columns of scores that have no unit, so that kW and °C count alike."""
    result = result.reindex(truth.index)
    if not result.columns.equals(truth.columns):  # a model has synthesised others
        result = result.reindex(columns=truth.columns)
    days = truth.index.tz_localize(None).normalize().asi8
    kinds = by_column(kind, list(truth.columns), "kind", "mean")
    rows = []
    for ours, theirs, its_kind in zip(result.to_numpy().T, truth.to_numpy().T, kinds, strict=True):
        if its_kind == "cumulative":
            ours, theirs = meter_use(ours), meter_use(theirs)
        if its_kind == "angle":  # 359° is 2° away from 1°
            ours = theirs + (ours - theirs + 180) % 360 - 180
        theirs = np.where(np.isnan(ours), np.nan, theirs)
        if its_kind in SHAPED and (np.abs(np.diff(theirs)) > 0).any():
            rows.append(_scores(ours, theirs, days))
    if not rows:
        raise InputError(
            "No whole coarse interval has values that vary and that a method shapes. "
            "Give more data, or check `kind`."
        )
    means = pd.DataFrame(rows).mean()
    return dict(means if len(rows) == 1 else means.drop(["rmse", "mae"]))


def _scores(ours: Array, theirs: Array, days: Array) -> dict[str, float]:
    rmse, usual_ramp = scores.rmse(ours, theirs), np.nanmean(np.abs(np.diff(theirs)))
    return {
        "rmse": rmse,
        "mae": scores.mae(ours, theirs),
        "error_percent": 100 * rmse / np.nanstd(theirs),
        # A grid feels feed-in as it feels load.
        "peak_bias_percent": 100 * scores.peak_bias(np.abs(ours), np.abs(theirs), days),
        "ramp_error_percent": 100 * scores.ramp_distance(ours, theirs) / usual_ramp,
    }
