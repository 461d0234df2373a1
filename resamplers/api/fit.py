"""`fit`."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.contract import as_methods_see
from ..core.errors import InputError, check_count
from ..core.kinds import INTERPOLATED, SHAPED, meter_use
from ..core.methods import GAP_METHODS, METHODS, method_class
from ..core.model import Model, TrainingData
from ..core.task import Array, Task
from ..timeseries.clock import Step, StepLike
from ..timeseries.columns import ByColumn, batches_of, by_column
from ..timeseries.fine_checks import check_agreement, check_distinct
from ..timeseries.frames import Data, Table, title
from ..timeseries.split import Split
from .fill_gaps import fit_filler
from .fine_data import Guides, gather_fine
from .joint import common_label, given_only


def fit(
    method: str,
    data: Data,
    to: StepLike | None = None,
    *,
    kind: ByColumn = "mean",
    label: ByColumn = "start",
    fine: Data | None = None,
    guides: Guides = None,
    step: StepLike | None = None,
    seed: int = 0,
    **options: Any,
) -> Model:
    """Return one model for all columns of `data`, to pass to `upsample` or to save.

    Args:
        method: A name from `METHODS` or, without `to`, from `GAP_METHODS`.
        data: A Series or DataFrame with a DatetimeIndex.
        to: The step to upsample to. Without it, the model is one for `fill_gaps`.
        kind: What a value is, as for `upsample`.
        label: Whether a stamp marks the "start", the "end" or the "middle" of its interval.
        fine: Measured values at the step `to` for a part of the span, for the methods that learn
            from them. `unet` synthesises columns that only `fine` has, and `synthesise=[...]`
            picks among those.
        guides: For a gap method that learns from them.
        step: The data's own step, where its index does not show it.
        seed: For the training.
        options: The method's own settings.

    Returns:
        The fitted `Model`.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> quarters = pd.date_range("2025", periods=400, freq="15min")
        >>> measured_kw = pd.Series(2 + np.sin(np.arange(400) / 9), quarters)
        >>> fit("auto", measured_kw.resample("1h").mean(), "15min", fine=measured_kw).name
        'auto'
    """
    if to is None and isinstance(method, str) and method in GAP_METHODS.keys() - METHODS:
        if fine is not None:
            raise InputError(f"{method!r} learns from the data alone. Leave `fine` out.")
        return fit_filler(method, data, guides, step, seed, **options)
    learner = method_class(method)
    check_count("seed", seed)
    if to is None:
        raise InputError(f'Fitting {method!r} needs the step to upsample to, as in to="15min".')
    if guides is not None:
        raise InputError(f"{method!r} does not learn from guides. Give them to upsample instead.")
    table: Table = Table.of(data, step)
    target = Step.parse(to, "`to`")
    wanted = options.pop("synthesise", None) if learner.synthesises else ()
    others: list[Hashable] = _others(table, fine, wanted, target)
    if target.ns > table.step.ns or (target.ns == table.step.ns and not others):
        raise InputError(f"{target} is not finer than the data's step of {table.step}. Check `to`.")
    names = [*table.names, *others]
    batches = [b for b in given_only(batches_of(names, kind, label), table) if b.kind in SHAPED]
    if len({columns.kind in INTERPOLATED for columns in batches}) != 1:
        raise InputError(
            "One model learns either from intervals (mean, sum, cumulative) or from samples "
            "(instant, angle), and no method shapes the other kinds. Fit the columns of one sort "
            "at a time."
        )
    coarse, measured = [], []
    for columns in batches:
        split = Split.of(table, columns, target)
        task = as_methods_see(split.task(), columns.kind)
        coarse.append(task.values)
        if fine is not None:
            measured.append(_measured(fine, split, optional=bool(others)))
    task = replace(task, values=np.concatenate(coarse))
    kinds = by_column(kind, names, "kind", "mean")
    made = {
        name: _other(pd.DataFrame(fine)[name], split, task, its_kind, common_label(batches))
        for name, its_kind in zip(others, kinds[len(table.names) :], strict=True)
    }
    read = [table.names[row] for columns in batches for row in columns.rows]
    training_data = TrainingData(
        task, np.concatenate(measured) if measured else None, seed, read, made
    )
    if wanted is None:
        check_distinct(training_data)
    return learner.fit(training_data, **options)


def _others(table: Table, fine: Any, wanted: Any, to: Step) -> list[Hashable]:
    """The columns of `fine` to synthesise: those `wanted`, or else all that the data lacks."""
    if not isinstance(fine, pd.Series | pd.DataFrame):
        return []
    offered = [fine.name] if isinstance(fine, pd.Series) else list(fine.columns)
    foreign = [name for name in offered if name not in table.names]
    if wanted is None:
        # One series beside one series is the same thing, whatever the two are called.
        return [] if len(offered) == len(table.names) == 1 and to != table.step else foreign
    wanted = list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]
    if unknown := [name for name in wanted if name not in foreign]:
        raise InputError(
            f"`synthesise` names {unknown[0]!r}. It takes columns that `fine` has and the data "
            f"lacks, which are: {', '.join(map(repr, foreign)) or 'none'}."
        )
    return list(dict.fromkeys(wanted))


def _other(fine: pd.Series, split: Split, task: Task, kind: str, label: str) -> Array:
    """The fine values (intervals, factor) of a channel to synthesise."""
    parts = gather_fine(fine, split, "instant" if task.instant else kind, label, "fine")[0]
    if np.isnan(parts + task.values.sum(0)[:, None]).all():
        raise InputError(
            f"{title(fine.name)} of `fine` has no value at a time when all of the data's columns "
            "have one. Check their spans and gaps."
        )
    return parts


def _measured(fine: Data, split: Split, optional: bool) -> Array:
    """The fine values of these series, as means or samples, checked against the coarse ones.

    If they are `optional`, a series that `fine` does not have is all NaN.
    """
    kind, label, rows = split.columns.kind, split.columns.own_label, split.columns.rows
    if kind == "angle":
        raise InputError("Angles cannot be learnt from fine data. Leave those columns out.")
    table = split.table
    if optional:
        fine = pd.DataFrame(fine)
        there = np.array([table.names[row] in fine.columns for row in rows])
        parts = np.full((len(rows), len(split.counts), split.factor), np.nan)
        if shared := np.array(rows)[there].tolist():
            in_both = replace(split, columns=replace(split.columns, rows=shared))
            parts[there] = _measured(fine, in_both, optional=False)
        return parts
    names = [table.names[row] for row in rows]
    if getattr(fine, "ndim", 1) == 2 and max(len(table.names), fine.shape[1]) > 1:
        if missing := [name for name in names if name not in fine.columns]:
            raise InputError(f"`fine` has no column {missing[0]!r}. Give it the data's columns.")
        fine = fine[names]
    elif len(table.names) > 1:
        raise InputError("`fine` is one series, and the data has several. Give it their columns.")
    parts = gather_fine(fine, split, kind, label, "fine")
    if kind == "cumulative":
        parts = meter_use(parts.reshape(len(parts), -1)).reshape(parts.shape)
    if kind in ("sum", "cumulative"):  # methods take a total for a mean
        parts = parts * split.factor
    task = as_methods_see(split.task(), kind)
    for name, own, its_parts in zip(names, task.values, parts, strict=True):
        check_agreement(name, own, its_parts, task.instant, split.step)
    return parts
