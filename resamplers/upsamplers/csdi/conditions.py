"""What the denoiser is told: the window, the other days, and the character of the series.

All of it comes from coarse values, and none of it has a unit.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...core.task import Array, Task, cut
from ...learning.windows import window_scale
from ...timeseries.conversion import Conversion
from ..classical import Spline
from ..shipped import days

TRAITS = 6  # of a series' character
FEATURES = TRAITS + 8  # of an interval, which the size of its detail follows
CONDITIONS = 7 + FEATURES + 4  # of a fine value


@dataclass(frozen=True)
class Description:
    """Of windows (batch, length)."""

    guess: Array  # (batch, length, factor): the spline
    unit: Array  # (batch, length, 1): the size of the changes beside each interval
    features: Array  # (batch, length, FEATURES), the traits first
    conditions: Array  # (batch, length * factor, CONDITIONS)


@np.errstate(invalid="ignore")
def surroundings(task: Task, start: int, stop: int) -> Array:
    """(series, stop - start, TRAITS + 7): what `describe` needs from beyond a window."""
    usual = days.Usual(task, start - 1, stop + 1)
    envelope_steps = np.diff(usual.highest)
    count = days.period(task.step_s)
    angle = 2 * np.pi * ((task.first + np.arange(start, stop)) % (count or 1)) / (count or 1)
    values = cut(task.values, start, stop)
    # An angle has no distance from zero.
    from_zero = np.where(np.isnan(values), np.nan, 0) if task.circular else values
    parts = [
        *_character(replace(task, wanted=range(start, stop))),
        from_zero,
        usual.highest[:, 1:-1] - values,
        values - usual.lowest[:, 1:-1],
        envelope_steps[:, :-1],
        envelope_steps[:, 1:],
        np.sin(angle),
        np.cos(angle),
    ]
    return np.stack(np.broadcast_arrays(*parts), -1)


@np.errstate(divide="ignore", invalid="ignore")
def describe(windows: Array, around: Array, conversion: Conversion) -> Description:
    """`around` is the `surroundings` of the same intervals."""
    factor = conversion.factor or 1
    task = Task(windows, factor, 1.0, range(windows.shape[1]), instant=conversion.instant)
    guess, level = Spline()(task), windows[..., None]
    centre, half = (each[..., None] for each in window_scale(windows))
    steps = np.pad(np.nan_to_num(np.diff(windows)), [(0, 0), (1, 1)])[..., None]
    before, after = steps[:, :-1], steps[:, 1:]
    unit = (np.abs(before) + np.abs(after)) / 2 + 0.2 * half

    traits, distances, envelope_steps, clock = np.split(around, np.cumsum([TRAITS, 3, 2]), -1)
    bends = np.pad(np.abs(after - before), [(0, 0), (1, 1), (0, 0)], mode="edge")
    unusual = np.abs(np.concatenate([before, after], -1) - envelope_steps).sum(-1, keepdims=True)
    sizes = [
        np.abs(distances[..., :1]),
        distances[..., 1:].clip(0),
        bends[:, 1:-1],
        bends[:, :-2] + bends[:, 2:],
        unusual,
        np.minimum(np.abs(before), np.abs(after)),
        half,
    ]
    logs = [np.log(0.1 + np.minimum(size / unit, 10)) for size in sizes]
    features = np.nan_to_num(np.concatenate([traits, *logs], -1))
    by_step = [
        (level - centre) / half,
        (guess - level) / unit,
        before / unit,
        after / unit,
        unit / half,
        np.linspace(-1, 1, factor),
        ~np.isnan(level),
    ]
    conditions = np.empty((*guess.shape, CONDITIONS), np.float32)
    conditions[..., : len(by_step)] = np.stack(np.broadcast_arrays(*by_step), -1)
    by_interval = np.concatenate([features, np.tanh(envelope_steps / unit / 2), clock], -1)
    conditions[..., len(by_step) :] = by_interval[:, :, None]
    conditions[np.isnan(conditions)] = 0
    return Description(guess, unit, features, conditions.reshape(len(windows), -1, CONDITIONS))


def _character(task: Task) -> Array:
    """(TRAITS, series, wanted): how rough, bursty and regular a series is in the weeks around."""
    day = days.block_size(task.step_s)

    def terms(start: int, stop: int) -> Array:
        values, day_before = (cut(task.values, start - lag - 4, stop - lag) for lag in (0, day))
        first, second, fourth = (np.abs(np.diff(values, n)[:, 4 - n :]) for n in (1, 2, 4))
        fresh = np.abs(np.diff(values - day_before)[:, 3:])
        level = np.zeros_like(first) if task.circular else np.abs(values[:, 4:])
        beside_fresh = np.where(np.isnan(fresh), np.nan, first)
        sums = [np.ones_like(first), first, second, fourth, first**2, fourth**0.5, level]
        return np.where(np.isnan(fourth), np.nan, [*sums, fresh, beside_fresh])

    @np.errstate(divide="ignore", invalid="ignore")
    def traits(sums: Array) -> Array:
        first, second, fourth, squares, roots, level, fresh, beside_fresh = sums[1:] / sums[0]
        ratios = [
            second / first,
            fourth / (3 * second + 0.01 * first),
            2 * first**2 / squares,
            roots**2 / (0.5 * fourth + 0.01 * first),
            4 * first / (first + level),
            fresh / beside_fresh,
        ]
        return np.nan_to_num(2 * np.log(np.clip(ratios, 0.05, 4)))

    return days.block_statistics(task, "character", terms, traits)
