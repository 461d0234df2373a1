"""The contract, written once around the methods: kinds, energy, bounds, signs and gaps."""

from dataclasses import dataclass, replace

import numpy as np

from .classical import Hold
from .errors import InputError
from .limits import project, row_means, sign_limits, swings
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
    # The lowest and highest input (2, series, 1) before the interval `seen_until`.
    seen: Array | None = None
    seen_until: int = 0

    def select(self, rows: slice) -> "Rules":
        seen = None if self.seen is None else self.seen[:, rows]
        return replace(self, bounds=self.bounds[rows], seen=seen)

    def having_seen(self, values: Array, until: int) -> "Rules":
        """Remember the extremes of `values[:, :until]`, so that nobody reads those again."""
        until = min(until, values.shape[1])
        if until <= self.seen_until:
            return self
        fresh = values[:, self.seen_until : until]
        seen = np.array([np.fmin.reduce(fresh, axis=1), np.fmax.reduce(fresh, axis=1)])[..., None]
        if self.seen is not None:
            seen = np.array([np.fmin(seen[0], self.seen[0]), np.fmax(seen[1], self.seen[1])])
        return replace(self, seen=seen, seen_until=until)


def refine(model: Model, task: Task, rules: Rules) -> Array:
    """Run `model`, and make its answer (series, wanted, factor) obey the rules.

    `task.values` are as the user gave them, and so is the answer's unit.
    """
    if is_held(model, task, rules):
        shares = task.present / task.factor if rules.kind == "sum" else task.present
        return np.repeat(shares[..., None], task.factor, axis=2)
    task = replace(task, instant=rules.kind in SAMPLED)
    if rules.kind == "angle":
        fine = _answer(model, replace(task, values=unwrap(task.values), circular=True))
        origin = np.where(_visible_extremes(task, rules)[0] < 0, -180.0, 0.0)[..., None]
        fine = (fine - origin) % 360 % 360 + origin  # the first % can round up to 360
    else:
        fine = _answer(model, task)
    # Methods scale with their input, so a total is a mean, rescaled.
    return enforce(fine / task.factor if rules.kind == "sum" else fine, task, rules)


def is_held(model: Model, task: Task, rules: Rules) -> bool:
    """Whether the answer only repeats values, which keeps every rule by itself."""
    holds = type(model) is Hold and rules.kind not in SAMPLED
    return holds or rules.kind == "step" or task.factor == 1


def enforce(fine: Array, task: Task, rules: Rules) -> Array:
    """The fine values nearest to `fine` that obey the rules."""
    start = end = task.present / task.factor if rules.kind == "sum" else task.present
    if task.instant and task.lookahead != 0:
        end = task.around(0, 1)[:, 1:]
    low, high = _limits(task, rules, start, end)
    fine[np.isnan(start + end)] = np.nan
    if rules.conserve and not task.instant:
        flat = project(fine.reshape(-1, task.factor), start.ravel(), low.ravel(), high.ravel())
        return flat.reshape(fine.shape)
    fine = fine.clip(low[..., None], high[..., None])
    if task.instant:
        fine[..., 0] = start
    return fine


def outside_bounds(values: Array, factor: float | Array, rules: Rules) -> Array:
    """Where no fine values can keep both an input value and the bounds."""
    levels = values / factor if rules.kind == "sum" else values
    slack = 1e-12 * np.abs(levels)  # a mean of values at the bound may round past it
    return (levels + slack < rules.bounds[:, :1]) | (levels - slack > rules.bounds[:, 1:])


def unwrap(degrees: Array) -> Array:
    """Angles without jumps, so that each step goes the short way round."""
    turns = np.round(np.nan_to_num(np.diff(degrees, prepend=degrees[:, :1])) / 360)
    return degrees - 360 * turns.cumsum(1)


def _answer(model: Model, task: Task) -> Array:
    """What `model` gives, as floats that may be changed in place, if it has answered in full."""
    fine = np.require(model(task), float, ["C", "W"])
    if fine.shape != (wanted := (*task.present.shape, task.factor)):
        raise InputError(
            f"{model.name!r} gave an array of shape {fine.shape}. Make it return (series, "
            f"intervals, factor) for `task.present`, which is {wanted} here."
        )
    if (lost := ~np.isfinite(row_means(fine.reshape(-1, task.factor)))).any():
        needed = task.around(0, task.reach(1) * task.instant)
        known = ~np.isnan(task.present + needed[:, -len(task.wanted) :])
        if (lost & known.ravel()).any():
            raise InputError(
                f"{model.name!r} gave no finite values for an interval that is known. Fit the "
                "model again or, in a method of your own, allow for neighbours that are NaN."
            )
    return fine


def _limits(task: Task, rules: Rules, start: Array, end: Array) -> tuple[Array, Array]:
    """The user's bounds and, unless both are given, the sign rule."""
    signed = rules.conserve and rules.kind != "angle"
    open_ended = np.isinf(rules.bounds).any(axis=1, keepdims=True) & signed
    low, high = sign_limits(start, end, open_ended & ~swings(*_visible_extremes(task, rules)))
    return np.maximum(low, rules.bounds[:, :1]), np.minimum(high, rules.bounds[:, 1:])


def _visible_extremes(task: Task, rules: Rules) -> list[Array]:
    """The lowest and the highest input that each wanted interval may know of."""
    length = task.values.shape[1]
    ahead = task.reach(length)
    horizon = task.wanted.start + ahead  # all up to here is visible to the first wanted interval
    seen = rules.having_seen(task.values, horizon + 1).seen
    assert seen is not None
    if horizon + 1 >= length:
        return list(seen)
    later = cut(task.values, horizon, task.wanted.stop + ahead)
    return [
        extreme(so_far, extreme.accumulate(later, axis=1))
        for so_far, extreme in zip(seen, (np.fmin, np.fmax), strict=True)
    ]
