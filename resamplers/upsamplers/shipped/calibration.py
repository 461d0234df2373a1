"""What a short sample of fine data adds to the shipped model: a ridge regression on its errors.

It learns the habits of one site, such as a timer that fires at ten past, or a lopsided ramp.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.model import TrainingData
from ...core.ridge import FOLDS, FoldSums, cross_validated_ridge
from ...core.task import Array, Task
from ...timeseries.conversion import Conversion
from .days import period

NEAR = 3  # changes on each side
LEAST_INTERVALS = 48
_STRENGTHS = (0.003, 0.03, 0.3, 3.0, 1e6)  # against the mean square of a regressor
_RATING_TOLERANCE = 0.02  # of the coarse values' span
_LEAST_GAIN = 0.02  # of the squared error, before a correction is believed


@dataclass(frozen=True)
class Calibration:
    conversion: Conversion
    # (NEAR + 1, regressors, factor): one regression for each look-ahead up to NEAR.
    coefficients: Array
    roughness: float = 1.0  # of draws
    # Whether the sample's fine values stayed within the highest, and the lowest, coarse value.
    has_ratings: tuple[bool, bool] = (False, False)

    def __post_init__(self) -> None:
        shape = NEAR + 1, 2 * NEAR + (period(self.conversion.step_s) or 1), self.conversion.factor
        if np.shape(self.coefficients) != shape or not 0 < self.roughness < 100:
            raise ValueError("its calibration does not fit its settings")

    def correction(self, task: Task, scale: Array) -> Array:
        coefficients = self.coefficients[task.reach(NEAR)]
        by_time = coefficients[2 * NEAR :][_slots(task)] * scale[..., None]
        return _changes(task) @ coefficients[: 2 * NEAR] + by_time

    def settings(self) -> dict[str, Any]:
        return {
            "purpose": asdict(self.conversion),
            "roughness": self.roughness,
            "has_ratings": self.has_ratings,
        }

    @classmethod
    def restore(cls, settings: dict[str, Any], coefficients: Any) -> Calibration:
        high, low = map(bool, settings.get("has_ratings", (False, False)))  # not in format 1
        conversion = Conversion(**settings["purpose"])
        return cls(conversion, coefficients, float(settings["roughness"]), (high, low))


def measured_part(training_data: TrainingData) -> tuple[Task, Array]:
    """The task for the span that has fine values, and those values."""
    assert training_data.fine is not None
    known = ~np.isnan(training_data.fine.sum(-1) + training_data.task.values)
    if known.sum() < LEAST_INTERVALS:
        raise InputError(
            f"`fine` covers {known.sum()} whole intervals, and calibration needs "
            f"{LEAST_INTERVALS}. Give a longer sample, or use the method without fit()."
        )
    covered = np.flatnonzero(known.any(0))
    wanted = range(covered[0], covered[-1] + 1)
    return replace(training_data.task, wanted=wanted), training_data.fine[
        :, wanted.start : wanted.stop
    ]


def calibrate(task: Task, fine: Array, guess: Callable[[Task], tuple[Array, Array]]) -> Calibration:
    """`guess` gives the uncalibrated fine values, and the size of the changes nearby."""
    regressions = []
    for lookahead in (*range(NEAR), None):
        posed = replace(task, lookahead=lookahead, memo={})
        guessed, scale = guess(posed)
        errors = fine - guessed
        known = ~np.isnan(errors).any(-1)
        by_time = np.eye(period(task.step_s) or 1)[_slots(posed)] * scale[..., None]
        regressors = np.concatenate([_changes(posed), by_time], axis=-1)
        # Large and small series weigh the same.
        size = np.sqrt((scale**2 * known).mean(1))[:, None, None] + 1e-150
        folds = np.broadcast_to(np.array(task.wanted) // 12 % FOLDS, known.shape)
        regressions.append(
            _regress((regressors / size)[known], (errors / size)[known], folds[known])
        )
    conversion = Conversion(task.step_s, task.factor, task.instant)
    return Calibration(conversion, np.array(regressions), has_ratings=_has_ratings(task, fine))


def _has_ratings(task: Task, fine: Array) -> tuple[bool, bool]:
    coarse = np.where(np.isnan(fine).any(-1), np.nan, task.present)
    tops = np.fmax.reduce([coarse, -coarse], axis=2)
    beyond = np.fmax.reduce([fine, -fine], axis=(2, 3)) - tops
    high, low = ~(beyond > _RATING_TOLERANCE * tops.sum(0)).any(axis=1)
    return bool(high), bool(low)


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


def _regress(regressors: Array, errors: Array, folds: Array) -> Array:
    """The regression with the best cross-validated strengths, or none if it gains too little."""
    sums = FoldSums.of(regressors, errors, folds)
    is_change = np.arange(regressors.shape[1]) < 2 * NEAR
    usual = np.where(is_change, sums.squares[is_change].mean(), sums.squares[~is_change].mean())
    penalties = (
        np.where(is_change, on_changes, on_times) * usual + 1e-12
        for on_changes, on_times in product(_STRENGTHS, repeat=2)
    )
    weights, error_saved = cross_validated_ridge(sums, penalties)
    return weights if error_saved > _LEAST_GAIN * np.sum(errors**2) else np.zeros_like(weights)
