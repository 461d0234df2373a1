"""Fitting a method to pandas data."""

from dataclasses import replace
from typing import Any

import numpy as np

from .api import Guides, gather_fine
from .clock import Step, StepLike
from .contract import SAMPLED, unwrap
from .errors import InputError, check_count
from .frames import ByColumn, Data, Table, split_by_kind, title
from .gaps.api import fit_filler
from .methods import GAP_METHODS, METHODS, method_class
from .model import Lesson, Model
from .split import Split
from .task import Array

AGREEMENT = 0.1  # how far fine data may be from the coarse data, relative to its variation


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

    `fine` holds measured values at the step `to` for a part of the span, for the methods that
    learn from them. `options` go to the method. Without `to`, the model is one for `fill_gaps`.
    """
    if to is None and isinstance(method, str) and method in GAP_METHODS.keys() - METHODS:
        if fine is not None:
            raise InputError(f"{method!r} learns from the data alone. Leave `fine` out.")
        return fit_filler(method_class(method, GAP_METHODS), data, guides, step, seed, **options)
    learner = method_class(method)
    check_count("seed", seed)
    if to is None:
        raise InputError(f'Fitting {method!r} needs the step to upsample to, as in to="15min".')
    if guides is not None:
        raise InputError(f"{method!r} does not learn from guides. Give them to upsample instead.")
    table, target = Table.of(data, step), Step.parse(to, "`to`")
    if target.ns >= table.step.ns:
        raise InputError(f"{target} is not finer than the data's step of {table.step}. Check `to`.")
    batches = {
        k: rows for k, rows in split_by_kind(table.names, kind, label).items() if k[0] != "step"
    }
    if len({its_kind in SAMPLED for its_kind, _ in batches}) != 1:
        raise InputError(
            "One model learns either from intervals (mean, sum) or from samples (instant, angle), "
            "and `step` columns are only ever held. Fit the columns of one sort at a time."
        )
    coarse, measured = [], []
    for (its_kind, its_label), rows in batches.items():
        split = Split.of(table, target, its_label)
        task = split.task(rows, its_kind)
        coarse.append(unwrap(task.values) if its_kind == "angle" else task.values)
        if fine is not None:
            measured.append(_measured(fine, split, rows, its_kind, its_label))
    task = replace(task, values=np.concatenate(coarse))
    return learner.fit(
        Lesson(task, np.concatenate(measured) if measured else None, seed), **options
    )


def _measured(fine: Data, split: Split, rows: list[int], kind: str, label: str) -> Array:
    """The fine values of these series, as means or samples, checked against the coarse ones."""
    if kind == "angle":
        raise InputError("Angles cannot be learnt from fine data. Leave those columns out.")
    table = split.table
    names = [table.names[row] for row in rows]
    if getattr(fine, "ndim", 1) == 2 and max(len(table.names), fine.shape[1]) > 1:
        if missing := [name for name in names if name not in fine.columns]:
            raise InputError(f"`fine` has no column {missing[0]!r}. Give it the data's columns.")
        fine = fine[names]
    elif len(table.names) > 1:
        raise InputError("`fine` is one series, and the data has several. Give it their columns.")
    parts = gather_fine(fine, split, kind, label, "fine") * (split.factor if kind == "sum" else 1)
    implied = parts[..., 0] if kind in SAMPLED else parts.mean(-1)
    for name, own, other in zip(names, split.task(rows, kind).values, implied, strict=True):
        both = ~np.isnan(own + other)
        if not both.any():
            raise InputError(
                f"{title(name)} has no interval that `fine` covers whole. Check its span and gaps."
            )
        own, other = own[both], other[both]
        if np.abs(own - other).mean() > AGREEMENT * own.std() + 1e-6 * np.abs(own).mean():
            raise InputError(
                f"{title(name)} does not agree with `fine`: where both exist they average "
                f"{own.mean():.4g} and {other.mean():.4g}, and differ by "
                f"{np.abs(own - other).mean():.4g}. Check their unit, kind, label and clock."
            )
    return parts
