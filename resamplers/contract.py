"""The contract, written once around the methods: kinds, energy, bounds, signs and gaps."""

from dataclasses import dataclass, replace

import numpy as np

from .classical import Hold
from .limits import project, sign_limits, swings
from .model import Model
from .task import Array, Task, cut

KINDS = ("mean", "sum", "instant", "angle", "step")
SAMPLED = ("instant", "angle")  # a value belongs to its stamp, not to an interval
LABELS = ("start", "end")


@dataclass(frozen=True)
class Rules:
    """What must hold for a batch of series of one kind."""

    kind: str
    bounds: Array  # (series, 2), for the fine values; infinite where there is none
    conserve: bool = True
    # (series, 2): the extremes of input that a stream has already let go of.
    forgotten: Array | None = None

    def select(self, rows: slice) -> "Rules":
        forgotten = None if self.forgotten is None else self.forgotten[rows]
        return replace(self, bounds=self.bounds[rows], forgotten=forgotten)


def refine(model: Model, task: Task, rules: Rules) -> Array:
    """Run `model`, and make its answer (series, wanted, factor) obey the rules.

    `task.values` are as the user gave them, and so is the answer's unit.
    """
    if rules.kind == "step" or task.factor == 1:
        return Hold()(task)
    if rules.kind in SAMPLED:
        return _refine_samples(model, replace(task, instant=True), rules)
    fine = model(task)
    means = task.present
    if rules.kind == "sum":  # methods scale with their input, so a total is a mean, rescaled
        fine, means = fine / task.factor, means / task.factor
    low, high = _limits(task, rules, means, means)
    fine[np.isnan(means)] = np.nan
    if not rules.conserve:
        return fine.clip(low[..., None], high[..., None])
    flat = project(fine.reshape(-1, task.factor), means.ravel(), low.ravel(), high.ravel())
    return flat.reshape(fine.shape)


def outside_bounds(values: Array, factor: int | Array, rules: Rules) -> Array:
    """Where no fine values can keep both an input value and the bounds."""
    levels = values / factor if rules.kind == "sum" else values
    slack = 1e-12 * np.abs(levels)  # a mean of values at the bound may round past it
    return (levels + slack < rules.bounds[:, :1]) | (levels - slack > rules.bounds[:, 1:])


def unwrap(degrees: Array) -> Array:
    """Angles without jumps, so that each step goes the short way round."""
    turns = np.round(np.nan_to_num(np.diff(degrees, prepend=degrees[:, :1])) / 360)
    return degrees - 360 * turns.cumsum(1)


def _refine_samples(model: Model, task: Task, rules: Rules) -> Array:
    start = task.present
    end = start if task.lookahead == 0 else task.around(0, 1)[:, 1:]
    if rules.kind == "angle":
        fine = model(replace(task, values=unwrap(task.values), circular=True))
        origin = np.where(_visible_extremes(task, rules)[0] < 0, -180.0, 0.0)[..., None]
        fine = (fine - origin) % 360 % 360 + origin  # the first % can round up to 360
        low, high = rules.bounds[:, :1], rules.bounds[:, 1:]
    else:
        fine = model(task)
        low, high = _limits(task, rules, start, end)
    fine = fine.clip(low[..., None], high[..., None])
    fine[np.isnan(start + end)] = np.nan
    fine[..., 0] = start
    return fine


def _limits(task: Task, rules: Rules, start: Array, end: Array) -> tuple[Array, Array]:
    """The user's bounds and, unless both are given, the sign rule."""
    open_ended = np.isinf(rules.bounds).any(axis=1, keepdims=True) & rules.conserve
    low, high = sign_limits(start, end, open_ended & ~swings(*_visible_extremes(task, rules)))
    return np.maximum(low, rules.bounds[:, :1]), np.minimum(high, rules.bounds[:, 1:])


def _visible_extremes(task: Task, rules: Rules) -> list[Array]:
    """The lowest and the highest input that each wanted interval may know of."""
    length = task.values.shape[1]
    ahead = task.reach(length)
    horizon = task.wanted.start + ahead  # all up to here is visible to the first wanted interval
    extremes = []
    for side, extreme in enumerate((np.fmin, np.fmax)):
        seen = extreme.reduce(task.values[:, : horizon + 1], axis=1, keepdims=True)
        if rules.forgotten is not None:
            seen = extreme(seen, rules.forgotten[:, side, None])
        if horizon + 1 < length:
            later = cut(task.values, horizon, task.wanted.stop + ahead)
            seen = extreme(seen, extreme.accumulate(later, axis=1))
        extremes.append(seen)
    return extremes
