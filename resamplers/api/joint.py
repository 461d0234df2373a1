"""For models that read all columns at once, and may answer with other ones."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.contract import Rules, as_methods_see, keep_contract, needs_method, without_method
from ..core.errors import InputError
from ..core.kinds import INTERPOLATED, SHAPED
from ..core.model import Model
from ..core.task import Array, Task
from ..timeseries.clock import Step
from ..timeseries.columns import Columns
from ..timeseries.frames import Data, Table
from ..timeseries.result import to_pandas
from ..timeseries.split import Split


def with_synthesised(table: Table, outputs: Sequence[Hashable]) -> list[Hashable]:
    """The table's columns, and then those of a model's `outputs` that it does not have."""
    known = {str(name) for name in table.names} if outputs else set()
    return [*table.names, *(name for name in outputs if str(name) not in known)]


def given_only(batches: Sequence[Columns], table: Table) -> list[Columns]:
    """Without the synthesised columns, whose rows follow those of the table."""
    kept = (replace(b, rows=[row for row in b.rows if row < len(table.names)]) for b in batches)
    return [columns for columns in kept if columns.rows]


def common_label(batches: Sequence[Columns]) -> str:
    """The label of columns that are read side by side. Refuses those that cannot be."""
    shaped = [columns for columns in batches if columns.kind in SHAPED]
    sorts = {(columns.kind in INTERPOLATED, columns.own_label) for columns in shaped}
    if len(sorts) != 1 or any(columns.kind == "angle" for columns in shaped):
        raise InputError(
            "Columns that a model reads together need one label, and are all intervals (mean, sum) "
            "or all samples (instant). Correct `kind` and `label`, and give angles as their sine "
            "and cosine."
        )
    return shaped[0].own_label


def answer_together(
    model: Model,
    jobs: Sequence[tuple[Split, Task, Rules]],
    batches: Sequence[Columns],
    names: Sequence[Hashable],
    bounds: Array,
) -> list[tuple[Split, Array]]:
    """The fine values of the given columns, and then of the synthesised ones."""
    label = common_label([split.columns for split, _, _ in jobs])
    shaped = [(split, task) for split, task, rules in jobs if rules.kind in SHAPED]
    tasks = [as_methods_see(task, split.columns.kind) for split, task in shaped]
    least_ahead = min(tasks, key=lambda task: task.lookahead or 0)
    joint = replace(least_ahead, values=np.concatenate([task.values for task in tasks]))
    read = [str(names[row]) for split, _ in shaped for row in split.columns.rows]
    # A column that the model only reads is held.
    answers = dict(zip(read, np.repeat(joint.values[..., None], joint.factor, axis=2), strict=True))
    answers |= zip(map(str, model.outputs), model.together(joint, read), strict=True)

    def answers_of(rows: list[int]) -> Array:
        return np.array([answers[str(names[row])] for row in rows], float)

    results = []
    for split, task, rules in jobs:
        if needs_method(task, rules):
            results.append((split, keep_contract(answers_of(split.columns.rows), task, rules)))
        else:
            results.append((split, without_method(task, rules)))
    split = shaped[0][0]
    for columns in batches:
        if rows := [row for row in columns.rows if row >= len(split.table.names)]:
            kind = "instant" if joint.instant else "sum" if columns.kind == "sum" else "mean"
            fine = _within_contract(answers_of(rows), joint, bounds[rows])
            results.append((replace(split, columns=Columns(kind, label, rows)), fine))
    return results


def outputs_to_pandas(
    data: Data,
    results: Sequence[tuple[Split, Array]],
    to: Step,
    names: Sequence[Hashable],
    outputs: Sequence[Hashable],
) -> Data:
    """What a model that synthesises gives: its outputs alone, named as the data spells them."""
    frame = to_pandas(pd.DataFrame(np.nan, data.index[:1], names), results, to)
    spelt = {str(name): name for name in names}
    chosen = [spelt[str(name)] for name in outputs]
    return frame[chosen[0] if data.ndim == len(chosen) == 1 else chosen]


def _within_contract(fine: Array, task: Task, bounds: Array) -> Array:
    """What is left of the contract for channels with no coarse values: bounds, and gaps."""
    missing = np.isnan(task.values.sum(0))
    fine[:, missing] = np.nan
    if task.instant and task.lookahead != 0:
        fine[:, np.r_[missing[1:], True], 1:] = np.nan
    return fine.clip(bounds[:, :1, None], bounds[:, 1:, None])
