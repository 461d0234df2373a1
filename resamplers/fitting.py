"""Fitting a method to pandas data."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .agreement import check_agreement, check_distinct
from .api import Guides, gather_fine
from .clock import Step, StepLike
from .contract import SAMPLED, unwrap
from .errors import InputError, check_count
from .frames import ByColumn, Data, Table, by_column, split_by_kind, title
from .gaps.api import fit_filler
from .joint import common_label, given_only
from .methods import GAP_METHODS, METHODS, method_class
from .model import Lesson, Model
from .split import Split
from .task import Array, Task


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
    learn from them. Columns that only `fine` has are synthesised by `unet`; `synthesise=[...]`
    picks among them. `options` go to the method. Without `to`, the model is one for `fill_gaps`.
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
    table: Table = Table.of(data, step)
    target = Step.parse(to, "`to`")
    wanted = options.pop("synthesise", None) if learner.synthesises else ()
    others: list[Hashable] = _others(table, fine, wanted, target)
    if target.ns > table.step.ns or (target.ns == table.step.ns and not others):
        raise InputError(f"{target} is not finer than the data's step of {table.step}. Check `to`.")
    names = [*table.names, *others]
    every = split_by_kind(names, kind, label)
    batches = {k: rows for k, rows in given_only(every, table).items() if k[0] != "step"}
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
            measured.append(_measured(fine, split, rows, its_kind, its_label, bool(others)))
    task = replace(task, values=np.concatenate(coarse))
    kinds = by_column(kind, names, "kind", "mean")
    made = {
        name: _other(pd.DataFrame(fine)[name], split, task, its_kind, common_label(batches))
        for name, its_kind in zip(others, kinds[len(table.names) :], strict=True)
    }
    read = [table.names[row] for rows in batches.values() for row in rows]
    lesson = Lesson(task, np.concatenate(measured) if measured else None, seed, read, made)
    if wanted is None:
        check_distinct(lesson)
    return learner.fit(lesson, **options)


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


def _measured(
    fine: Data, split: Split, rows: list[int], kind: str, label: str, optional: bool
) -> Array:
    """The fine values of these series, as means or samples, checked against the coarse ones.

    If they are `optional`, a series that `fine` does not have is all NaN.
    """
    if kind == "angle":
        raise InputError("Angles cannot be learnt from fine data. Leave those columns out.")
    table = split.table
    if optional:
        fine = pd.DataFrame(fine)
        there = np.array([table.names[row] in fine.columns for row in rows])
        parts = np.full((len(rows), len(split.counts), split.factor), np.nan)
        if shared := np.array(rows)[there].tolist():
            parts[there] = _measured(fine, split, shared, kind, label, False)
        return parts
    names = [table.names[row] for row in rows]
    if getattr(fine, "ndim", 1) == 2 and max(len(table.names), fine.shape[1]) > 1:
        if missing := [name for name in names if name not in fine.columns]:
            raise InputError(f"`fine` has no column {missing[0]!r}. Give it the data's columns.")
        fine = fine[names]
    elif len(table.names) > 1:
        raise InputError("`fine` is one series, and the data has several. Give it their columns.")
    parts = gather_fine(fine, split, kind, label, "fine") * (split.factor if kind == "sum" else 1)
    for name, own, its_parts in zip(names, split.task(rows, kind).values, parts, strict=True):
        check_agreement(name, own, its_parts, kind in SAMPLED, split.step)
    return parts
