"""What a short sample of fine data adds to the shipped model: a ridge regression on its errors.

It learns the habits of one site, such as a timer that fires at ten past, or a lopsided ramp.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError
from ..model import Lesson
from ..purpose import Purpose
from ..task import Array, Task
from .days import period
from .features import describe

NEAR = 3  # changes on each side
FOLDS = 5
LEAST_INTERVALS = 48
_STRENGTHS = (0.003, 0.03, 0.3, 3.0, 1e6)  # against the mean square of a regressor
_LEAST_GAIN = 0.02  # of the squared error, before a correction is believed


@dataclass(frozen=True)
class Calibration:
    purpose: Purpose
    # (NEAR + 1, regressors, factor): one regression for each look-ahead up to NEAR.
    coefficients: Array
    roughness: float = 1.0  # of draws

    def __post_init__(self) -> None:
        shape = NEAR + 1, 2 * NEAR + (period(self.purpose.step_s) or 1), self.purpose.factor
        if np.shape(self.coefficients) != shape or not 0 < self.roughness < 100:
            raise ValueError("its calibration does not fit its settings")

    def correction(self, task: Task, scale: Array) -> Array:
        coefficients = self.coefficients[task.reach(NEAR)]
        by_time = coefficients[2 * NEAR :][_slots(task)] * scale[..., None]
        return _changes(task) @ coefficients[: 2 * NEAR] + by_time

    def settings(self) -> dict[str, Any]:
        return {"purpose": asdict(self.purpose), "roughness": self.roughness}

    @classmethod
    def restore(cls, settings: dict[str, Any], coefficients: Any) -> "Calibration":
        return cls(Purpose(**settings["purpose"]), coefficients, float(settings["roughness"]))


def measured_part(lesson: Lesson) -> tuple[Task, Array]:
    """The task for the span that has fine values, and those values."""
    assert lesson.fine is not None
    known = ~np.isnan(lesson.fine.sum(-1) + lesson.task.values)
    if known.sum() < LEAST_INTERVALS:
        raise InputError(
            f"`fine` covers {known.sum()} whole intervals, and calibration needs "
            f"{LEAST_INTERVALS}. Give a longer sample, or use the method without fit()."
        )
    covered = np.flatnonzero(known.any(0))
    wanted = range(covered[0], covered[-1] + 1)
    return replace(lesson.task, wanted=wanted), lesson.fine[:, wanted.start : wanted.stop]


def calibrate(task: Task, fine: Array, guess: Callable[[Task], Array]) -> Calibration:
    regressions = []
    for lookahead in (*range(NEAR), None):
        posed = replace(task, lookahead=lookahead, memo={})
        errors, scale = fine - guess(posed), describe(posed).change
        known = ~np.isnan(errors).any(-1)
        by_time = np.eye(period(task.step_s) or 1)[_slots(posed)] * scale[..., None]
        regressors = np.concatenate([_changes(posed), by_time], axis=-1)
        # Large and small series weigh the same.
        size = np.sqrt((scale**2 * known).mean(1))[:, None, None] + 1e-150
        folds = np.broadcast_to(np.array(task.wanted) // 12 % FOLDS, known.shape)
        regressions.append(_ridge((regressors / size)[known], (errors / size)[known], folds[known]))
    return Calibration(Purpose(task.step_s, task.factor, task.instant), np.array(regressions))


def _changes(task: Task) -> Array:
    """(series, wanted, 2 * NEAR): the changes around each interval; 0 where not visible."""
    ahead, count = task.reach(NEAR), len(task.wanted)
    steps = np.nan_to_num(np.diff(task.around(NEAR, ahead)))
    changes = np.zeros((len(steps), count, 2 * NEAR))
    for i in range(NEAR + ahead):
        changes[..., i] = steps[:, i : i + count]
    return changes


def _slots(task: Task) -> Array:
    return (task.first + np.array(task.wanted)) % (period(task.step_s) or 1)


def _ridge(regressors: Array, errors: Array, folds: Array) -> Array:
    """The regression with the best cross-validated strengths, or none if it gains too little."""
    parts = [(regressors[folds == fold], errors[folds == fold]) for fold in range(FOLDS)]
    grams = np.array([x.T @ x for x, _ in parts])
    products = np.array([x.T @ y for x, y in parts])
    gram, total = grams.sum(0), products.sum(0)
    is_change = np.arange(len(gram)) < 2 * NEAR
    usual = np.where(
        is_change, gram.diagonal()[is_change].mean(), gram.diagonal()[~is_change].mean()
    )
    best, least = np.zeros_like(total), (1 - _LEAST_GAIN) * np.sum(errors**2)
    for on_changes, on_times in product(_STRENGTHS, repeat=2):
        penalty = np.diag(np.where(is_change, on_changes, on_times) * usual + 1e-12)
        fits = np.linalg.solve(gram - grams + penalty, total - products)
        loss = sum(np.sum((y - x @ fit) ** 2) for (x, y), fit in zip(parts, fits, strict=True))
        if loss < least:
            best, least = np.linalg.solve(gram + penalty, total), loss
    return best
