"""For models that read all columns at once, and may answer with other ones."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from .clock import Step
from .contract import SAMPLED
from .errors import InputError
from .frames import Table
from .model import Model
from .split import Split
from .task import Array, Task

Batches = dict[tuple[str, str], list[int]]  # rows by kind and label


class Offered(Model):
    """Gives its guide as it is, so that the contract applies to an answer worked out before."""

    name = "offered"

    def __call__(self, task: Task) -> Array:
        assert task.guides is not None
        return task.guides[:, 0, task.wanted.start : task.wanted.stop].copy()


def output_names(table: Table, model: Model) -> tuple[list[Hashable], list[Hashable]]:
    """The model's outputs as the table spells them, and the table's columns with the new ones."""
    known = {str(name): name for name in table.names}
    outputs = [known.get(str(name), name) for name in model.outputs]
    return outputs, [*table.names, *(name for name in outputs if str(name) not in known)]


def given_only(batches: Batches, table: Table) -> Batches:
    """Without the synthesised columns, whose rows follow those of the table."""
    kept = {key: [row for row in rows if row < len(table.names)] for key, rows in batches.items()}
    return {key: rows for key, rows in kept.items() if rows}


def common_label(batches: Batches) -> str:
    """The label of columns that are read side by side. Refuses those that cannot be."""
    shaped = [(kind, label) for kind, label in batches if kind != "step"]
    if len({(kind in SAMPLED, label) for kind, label in shaped}) != 1 or any(
        kind == "angle" for kind, _ in shaped
    ):
        raise InputError(
            "Columns that a model reads together need one label, and are all intervals (mean, sum) "
            "or all samples (instant). Correct `kind` and `label`, and give angles as their sine "
            "and cosine."
        )
    return shaped[0][1]


def joint_task(table: Table, to: Step, batches: Batches) -> tuple[Split, Task, list[Hashable]]:
    """One task for all columns that are not merely held, and their names."""
    split = Split.of(table, to, common_label(batches))
    shaped = [(kind, rows) for (kind, _), rows in batches.items() if kind != "step"]
    tasks = [split.task(rows, kind) for kind, rows in shaped]
    task = replace(tasks[0], values=np.concatenate([each.values for each in tasks]))
    return split, task, [table.names[row] for _, rows in shaped for row in rows]


def enforce_synthesised(fine: Array, task: Task, bounds: Array) -> Array:
    """What is left of the contract for channels with no coarse values: bounds, and gaps."""
    missing = np.isnan(task.values.sum(0))
    fine[:, missing] = np.nan
    if task.instant and task.lookahead != 0:
        fine[:, np.r_[missing[1:], True], 1:] = np.nan
    return fine.clip(bounds[:, :1, None], bounds[:, 1:, None])
