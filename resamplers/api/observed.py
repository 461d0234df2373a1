"""`upsample(observed=...)`: fine values that are known stay, and the rest fits around them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..core.contract import Rules
from ..core.errors import InputError
from ..core.model import Model
from ..core.progress import MANY_COLUMNS, track
from ..core.task import Array, Task
from ..timeseries.clock import DAY_NS, Step, nanoseconds, to_index
from ..timeseries.frames import Table
from ..timeseries.observed import KEEP_BY_KIND, Column
from ..timeseries.split import Split
from ..upsamplers.clear_sky import WithClearSky
from ..upsamplers.habits import learnt_errors
from ..upsamplers.shipped import Auto

MOST_SLOTS = 48  # times of day with a habit of their own


def answer_with_observed(
    answer: Callable[..., Array],
    observed: Any,
    to: Step,
    model: Model | type[Model],
    split: Split,
    task: Task,
    rules: Rules,
    seed: int,
) -> Array:
    """What `answer` gives for the other arguments, as (series, fine steps), made to fit."""
    known = _laid_out(observed, split, to)
    if np.isnan(known).all():
        return answer(model, split, task, rules, seed)
    if rules.kind not in KEEP_BY_KIND:
        raise InputError(
            f"`observed` is for the kinds {', '.join(KEEP_BY_KIND)}, and not for {rules.kind!r}. "
            "Join both into one series, and give that to resample."
        )
    plain = fine = answer(model, split, task, rules, seed)
    causal = task.lookahead is not None
    shipped = isinstance(model.model if isinstance(model, WithClearSky) else model, Auto)
    if shipped and not causal and rules.kind != "cumulative":
        guess = answer(_auto_for(model), split, task, rules, seed) if model.draws else plain
        fine = _with_habits(plain, guess, split.fold(known), split, task)
    fine, plain = split.flatten(fine)[0].copy(), split.flatten(plain)[0]
    for number, row in enumerate(split.columns.rows):
        column = Column(
            split, row, known[number, : fine.shape[1]], plain[number], rules.bounds[number], causal
        )
        if not np.isnan(column.known).all():
            column.check_bounds()
            fine[number] = KEEP_BY_KIND[rules.kind](column, fine[number])
    return fine


def _auto_for(model: Any) -> Model:
    auto = Auto()
    return WithClearSky(auto, model.place) if isinstance(model, WithClearSky) else auto


def _with_habits(fine: Array, guess: Array, observed: Array, split: Split, task: Task) -> Array:
    """`fine`, with what the observed intervals teach. A draw keeps only the noise that is left."""
    step_ns, zone = split.table.step.ns, split.table.zone
    wall = nanoseconds(to_index(split.coarse_edges[:-1], zone).tz_localize(None))
    cycle_ns = DAY_NS if step_ns < DAY_NS else 7 * DAY_NS
    count = min(max(cycle_ns // step_ns, 1), MOST_SLOTS)
    slots = wall % cycle_ns * count // cycle_ns
    per_part = split.factor if split.columns.kind == "sum" else 1
    result = fine.copy()
    series = track(task.values / per_part, "Learning", len(fine), len(fine) > MANY_COLUMNS)
    for row, coarse in enumerate(series):
        errors, left = learnt_errors(coarse, guess[row], observed[row], slots, count)
        if left < 1:
            result[row] = guess[row] + errors + (fine[row] - guess[row]) * np.sqrt(left)
    return result


def _laid_out(observed: Any, split: Split, to: Step) -> Array:
    """(series, fine steps) for the split's columns."""
    table, rows = split.table, split.columns.rows
    if split.step != to:
        raise InputError(
            f"`observed` needs a `to` that divides the data's step of {table.step}, unlike {to}. "
            "Give all known intervals to resample instead."
        )
    known = np.full((len(rows), split.counts.sum()), np.nan)
    if isinstance(observed, pd.Series | pd.DataFrame) and observed.empty:
        return known
    fine = Table.of(observed, to, "observed")
    names = table.names if len(fine.names) == len(table.names) == 1 else fine.names
    if unknown := [name for name in names if name not in table.names]:
        raise InputError(
            f"`observed` has a column {unknown[0]!r} that the data lacks. Name it as in the data."
        )
    values = dict(zip(names, split.lay(fine, split.columns.own_label, "observed"), strict=True))
    for number, row in enumerate(rows):
        known[number] = values.get(table.names[row], np.nan)
    return known
