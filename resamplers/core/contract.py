"""The contract, written once around the methods: kinds, energy, bounds, signs and gaps."""

from dataclasses import dataclass, replace

import numpy as np

from .errors import InputError
from .kinds import INTERPOLATED, SAMPLED, SHAPED, meter_use, unwrap, wrap
from .model import Model
from .projection import beyond, project, row_means, sign_limits, swings
from .task import Array, Task, cut


@dataclass(frozen=True)
class Rules:
    """What must hold for a batch of series of one kind."""

    kind: str
    bounds: Array  # (series, 2), for the fine values; infinite where there is none
    conserve: bool = True
    initial: Array | None = None  # (series,): a `stored-end` charge before the first interval
    # The lowest and highest input (2, series, 1) before the interval `seen_until`.
    seen: Array | None = None
    seen_until: int = 0

    @classmethod
    def unbounded(cls, kind: str, series: int, conserve: bool = True) -> Rules:
        return cls(kind, np.tile([-np.inf, np.inf], (series, 1)), conserve)

    def select(self, rows: slice) -> Rules:
        seen = None if self.seen is None else self.seen[:, rows]
        initial = None if self.initial is None else self.initial[rows]
        return replace(self, bounds=self.bounds[rows], initial=initial, seen=seen)

    def having_seen(self, values: Array, until: int) -> Rules:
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
    if not needs_method(task, rules) or (model.holds and rules.kind not in SAMPLED):
        return without_method(task, rules)
    return keep_contract(_answer(model, as_methods_see(task, rules.kind)), task, rules)


def needs_method(task: Task, rules: Rules) -> bool:
    """Whether there is a shape to choose. A meter's use is unknown before its next reading."""
    blind_meter = rules.kind == "cumulative" and task.lookahead == 0
    return rules.kind in SHAPED and task.factor > 1 and not blind_meter


def without_method(task: Task, rules: Rules) -> Array:
    """Values that are held or, for a charge, go in straight lines. They keep every rule."""
    now, factor = task.present, task.factor
    if rules.kind == "stored" and task.lookahead != 0:
        # Power that is held over an interval moves the charge in a straight line.
        change = task.around(0, 1)[:, 1:] - now
        fine = now[..., None] + change[..., None] * (np.arange(factor) / factor)
        fine[..., 0] = now
        return fine
    if rules.kind == "stored-end":
        before = task.around(1, 0)[:, :-1].copy()
        if rules.initial is not None and task.wanted.start == 0:
            before[:, 0] = rules.initial
        fine = before[..., None] + (now - before)[..., None] * (np.arange(1, factor + 1) / factor)
        fine[..., -1] = now
        return fine
    return np.repeat((now / factor if rules.kind == "sum" else now)[..., None], factor, axis=2)


def as_methods_see(task: Task, kind: str) -> Task:
    """The task as intervals or samples: angles without their jumps, and a meter as its use."""
    task = replace(task, instant=kind in INTERPOLATED)
    if kind == "angle":
        return replace(task, values=unwrap(task.values), circular=True)
    if kind == "cumulative":  # an interval's use takes one reading of the look-ahead
        lookahead = None if task.lookahead is None else max(task.lookahead - 1, 0)
        return replace(task, values=meter_use(task.values), lookahead=lookahead)
    return task


def keep_contract(answer: Array, task: Task, rules: Rules) -> Array:
    """From a method's `answer` to `as_methods_see(task)`, the fine values in the user's kind."""
    if rules.kind == "cumulative":
        return _count_up(answer, task)
    if rules.kind == "angle":
        answer = wrap(answer, _visible_extremes(task, rules)[0][..., None])
    # Methods scale with their input, so a total is a mean, rescaled.
    return enforce(answer / task.factor if rules.kind == "sum" else answer, task, rules)


def enforce(fine: Array, task: Task, rules: Rules) -> Array:
    """The fine values nearest to `fine` that obey the rules."""
    instant = rules.kind in INTERPOLATED
    start = end = task.present / task.factor if rules.kind == "sum" else task.present
    if instant and task.lookahead != 0:
        end = task.around(0, 1)[:, 1:]
    low, high = _limits(task, rules, start, end)
    if (missing := np.isnan(start + end)).any():
        fine[missing] = np.nan
    if rules.conserve and not instant:
        flat = project(fine.reshape(-1, task.factor), start.ravel(), low.ravel(), high.ravel())
        return flat.reshape(fine.shape)
    fine = fine.clip(low[..., None], high[..., None])
    if instant:
        fine[..., 0] = start
    return fine


def outside_bounds(values: Array, factor: float | Array, rules: Rules) -> Array:
    """Where no fine values can keep both an input value and the bounds."""
    levels = values / factor if rules.kind == "sum" else values
    return beyond(levels, rules.bounds[:, :1], rules.bounds[:, 1:])


def _count_up(answer: Array, task: Task) -> Array:
    """A meter's fine readings: each interval's use, shared out and counted from its reading."""
    never_negative = Rules("sum", np.tile([0, np.inf], (len(answer), 1)))
    use = keep_contract(answer, as_methods_see(task, "cumulative"), never_negative)
    readings = np.repeat(task.present[..., None], task.factor, axis=2)
    counted = readings[..., 1:] + use[..., :-1].cumsum(-1)
    next_reading = task.around(0, 1)[:, 1:, None]
    readings[..., 1:] = np.minimum(counted, next_reading)  # rounding must not turn a meter back
    return readings


def _answer(model: Model, task: Task) -> Array:
    """What `model` gives, as floats that may be changed in place, if it has answered in full."""
    fine = np.require(model(task), float, ["C", "W"])
    if fine.shape != (wanted := (*task.present.shape, task.factor)):
        raise InputError(
            f"{model.name!r} gave an array of shape {fine.shape}. Make it return (series, "
            f"intervals, factor) for `task.present`, which is {wanted} here."
        )
    if not np.isfinite(fine).all():
        lost = ~np.isfinite(row_means(fine.reshape(-1, task.factor)))
        needed = task.around(0, task.reach(1) if task.instant else 0)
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
