"""What the shipped networks see of an interval. No feature depends on the unit or the date."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.task import Array, Task, cut
from ..classical import Hold, Spline
from ..stencils import moving_sums
from .days import Usual, block_statistics, step_feature
from .limits import Limits
from .network import bounded

NEAR = 6  # changes seen on each side
_WEIGHTS = (1.0, 0.4, 0.15, 0.06, 0.03, 0.02)  # of each, nearest first, in the local scale


@dataclass(frozen=True)
class Features:
    columns: Array  # (features, series * wanted), float32
    change: Array  # (series, wanted): the size of nearby changes; negative for a mirrored series
    scale: Array  # that, less where the series is so smooth that the spline has little to gain


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def describe(task: Task, limits: Limits) -> Features:
    """Features of every wanted interval. One that cannot be known is 0."""
    count, ahead = len(task.wanted), task.reach(NEAR)
    around = task.around(NEAR, ahead)
    level = task.present
    steps = np.diff(around)
    known = ~np.isnan(steps)
    squares = np.where(known, steps, 0) ** 2
    sides = range(NEAR + ahead)
    weights = (*_WEIGHTS[::-1], *_WEIGHTS[:ahead])
    size = np.sqrt(_moving_sum(squares, weights) / _moving_sum(known.astype(float), weights))
    size[np.isnan(size)] = 0

    nearby = [around[:, i : i + count] for i in range(NEAR + 1 + ahead)]
    low, high = nearby[0].copy("K"), nearby[0].copy("K")
    for values in nearby[1:]:
        np.fmin(low, values, out=low)
        np.fmax(high, values, out=high)
    # Generation counted as negative is mirrored, so that it looks like any other.
    sign = np.where((high + low < -0.0123 * (high - low)) & (not task.circular), -1.0, 1.0)
    unit = sign / size

    rows = _Rows(level.shape)
    for i in range(2 * NEAR):
        rows.add(steps[:, i : i + count] if i in sides else 0, unit)
    for i in (NEAR - 4, NEAR - 2, NEAR - 1, NEAR, NEAR + 1, NEAR + 2, 2 * NEAR - 1):
        rows.add(known[:, i : i + count] if i in sides else 0)
    rows.add(step_feature(task.step_s))
    rows.add(task.instant)
    rows.add(task.lookahead is None)

    # An angle has no zero, so it is described as if it were far from one.
    height = np.full_like(level, 1e6) if task.circular else level * unit
    for knee in (0.3, 3, 30):
        rows.add(height / (np.abs(height) + knee))
    for i in (NEAR - 1, NEAR + 1):
        other = nearby[i] if i < len(nearby) and not task.circular else level
        rows.add((other - level) * sign / (np.abs(other) + np.abs(level)) * 2)
        rows.add(other == 0 if other is not level else 0)
    _add_range(rows, level, low, high, sign, unit)
    _add_usual(rows, task, sign, unit, height)
    _add_character(rows, task, size, sign)
    roughness = _roughness(steps, size, ahead)
    rows.add(np.log(roughness))
    _add_limits(rows, task, limits, sign, size)
    if task.instant:  # two samples on their own say nothing but the line between them
        roughness = roughness * (sum(known[:, i : i + count] for i in sides) > 1)
    return Features(rows.finish(), size * sign, size * sign * np.minimum(roughness, 1))


def baseline(task: Task) -> Array:
    """What the networks correct. With no look-ahead, holding is safer than a spline's slope."""
    return (Hold if task.lookahead == 0 and not task.instant else Spline)()(task)


def _roughness(steps: Array, size: Array, ahead: int) -> Array:
    """Fourth differences over first ones: 3 for noise, 0.01 for a daily wave, 1 if unknown."""
    if ahead < 2:
        return np.ones_like(size)
    squares, count = np.diff(steps, 3) ** 2, size.shape[1]
    weights = (0.03, 0.1, 0.3, 0.7, 1.0, 0.7, 0.3, 0.1, 0.03)[: NEAR + ahead - 3]
    total = _moving_sum(np.where(np.isnan(squares), 0, squares), weights)
    ratio = np.sqrt(total / sum(weights)) / (2 * size) + 1e-4
    return np.where(np.isnan(ratio + squares[:, NEAR - 2 :][:, :count]), 1, ratio)


def _moving_sum(values: Array, weights: Sequence[float]) -> Array:
    return moving_sums(values, np.array(weights)[:, None])[..., 0]


class _Rows:
    """Collects features straight into one float32 matrix."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.matrix = np.empty((128, *shape), np.float32)
        self.count = 0

    def add(self, feature: Array | float, times: Array | float | None = None) -> None:
        self.matrix[self.count] = feature if times is None else feature * times
        self.count += 1

    def finish(self) -> Array:
        return bounded(self.matrix[: self.count].reshape(self.count, -1))


def _add_range(
    rows: _Rows, level: Array, low: Array, high: Array, sign: Array, unit: Array
) -> None:
    """How far the value is from a floor and from a ceiling."""
    floor, ceiling = np.where(sign > 0, low, high), np.where(sign > 0, high, low)
    for distance in ((level - floor) * unit, (ceiling - level) * unit):
        rows.add(distance / (np.abs(distance) + 0.5), 2)


def _add_limits(rows: _Rows, task: Task, limits: Limits, sign: Array, size: Array) -> None:
    """Where the value lies within the series' limits, and what sort of series that is."""
    if task.circular:
        limits = replace(limits, character=np.zeros_like(limits.character))

    up = sign > 0
    mirrors = not up.all()

    def as_mirrored(ends: Array) -> Array:
        return np.where(up, ends, ends[::-1]) if mirrors else ends

    room = as_mirrored(limits.of_draws - np.array([task.present, -task.present]))
    for end, hard in zip(room, as_mirrored(limits.hard), strict=True):
        rows.add(np.log(end / size + 0.02), 0.5)
        rows.add(hard / (1 + end / size), 2)
    rows.add(room[1] / (room[0] + room[1]) * 3 - 1)
    rows.add(np.log(size / limits.span + 1e-3) + 2, 0.7)
    rows.add(np.log(min(task.factor, 60)) - 2)
    for of_top, of_bottom in (*limits.character, limits.character[-1, ::-1]):
        rows.add(np.where(up, of_top, of_bottom) if mirrors else of_top)


def _add_usual(rows: _Rows, task: Task, sign: Array, unit: Array, height: Array) -> None:
    """The shape that these hours had on other days. It is known ahead, even when causal."""
    count, level = len(task.wanted), task.present
    usual = Usual(task, task.wanted.start - 2, task.wanted.stop + 2)
    up = sign > 0
    for reference in (usual.mean, usual.nearest, usual.weekly):
        steps = np.diff(reference)
        for i in range(4):
            rows.add(steps[:, i : i + count], unit)
        rows.add(reference[:, 2:-2] - level, unit / 2)
    rows.add(~np.isnan(usual.mean[:, 2:-2]))
    rows.add(~np.isnan(usual.weekly[:, 2:-2]))
    _add_range(rows, level, usual.lowest[:, 2:-2], usual.highest[:, 2:-2], sign, unit)

    # Scaled to today's level, the envelope of a PV plant is its clear sky under today's cloud.
    envelope = [
        np.where(up, usual.highest[:, i : i + count], usual.lowest[:, i : i + count])
        for i in range(5)
    ]
    mean = [usual.mean[:, i : i + count] for i in range(1, 4)]
    for shape in (envelope, mean):
        middle = len(shape) // 2
        for i in range(len(shape) - 1):
            change = (shape[i + 1] - shape[i]) * sign
            size = np.abs(shape[middle]) + 0.2 * np.abs(change)
            rows.add(0 if task.circular else change / size * height)
        if shape is envelope:
            for other in (shape[middle - 1], shape[middle + 1]):
                share = (other - shape[middle]) * sign / (np.abs(other) + np.abs(shape[middle]))
                rows.add(0 if task.circular else share, 2)


def _add_character(rows: _Rows, task: Task, size: Array, sign: Array) -> None:
    """How the series behaves over days to weeks."""
    usual_step, skew, lean, *others = block_statistics(
        task, "character", partial(_terms, task), _character
    )
    rows.add(np.log(size / usual_step), 0.7)
    rows.add(skew, sign)
    rows.add(lean, sign)
    for feature in others:
        rows.add(feature)


class _Terms(NamedTuple):
    """What is summed over days to weeks. A step is the change from the interval before."""

    known: Array  # whether the step is
    step: Array  # its size
    step_squared: Array
    step_by_last: Array  # times the step before it
    step_by_second_last: Array
    bend: Array  # the size of the second difference
    bend_squared: Array
    fourth: Array  # the size of the fourth difference
    fourth_squared: Array
    fourth_root: Array
    bend_signed: Array  # the square, with its sign
    step_signed: Array
    restored_by_true: (
        Array  # a step as a smooth method restores it one scale up, times the true one
    )
    restored_squared: Array
    surprise_squared: Array  # the step, less that of the usual day
    surprise_by_last: Array
    weekly_surprise_squared: Array  # the step, less that of a week away
    step_squared_if_weekly: Array  # where that is known
    flat: Array  # whether the step is exactly zero
    level: Array  # the size of the value


def _terms(task: Task, start: int, stop: int) -> Array:
    """Each reads only its own interval and earlier ones."""
    values = cut(task.values, start - 5, stop)
    steps = np.diff(values)
    step, last, second_last = steps[:, 4:], steps[:, 3:-1], steps[:, 2:-2]
    bend, fourth = step - last, np.diff(steps[:, 1:], 3)
    # The self-test one scale up: coarsen by 2, and restore the middle pair's step from the pairs
    # beside it, as a smooth method would.
    restored = (values[:, 5:] + values[:, 4:-1] - values[:, 1:-4] - values[:, :-5]) / 8
    usual = Usual(task, start - 2, stop)
    daily, weekly = np.diff(usual.mean), np.diff(usual.weekly)[:, 1:]
    surprise = step - daily[:, 1:]
    terms = _Terms(
        known=~np.isnan(step),
        step=np.abs(step),
        step_squared=step**2,
        step_by_last=step * last,
        step_by_second_last=step * second_last,
        bend=np.abs(bend),
        bend_squared=bend**2,
        fourth=np.abs(fourth),
        fourth_squared=fourth**2,
        fourth_root=np.sqrt(np.abs(fourth)),
        bend_signed=bend * np.abs(bend),
        step_signed=step * np.abs(step),
        restored_by_true=restored * second_last,
        restored_squared=restored**2,
        surprise_squared=surprise**2,
        surprise_by_last=surprise * (last - daily[:, :-1]),
        weekly_surprise_squared=(step - weekly) ** 2,
        step_squared_if_weekly=np.where(np.isnan(weekly), np.nan, step**2),
        flat=step == 0,
        level=np.zeros_like(step) if task.circular else np.abs(values[:, 5:]),
    )
    return np.array(terms)


def _character(totals: Array) -> Array:
    """The usual size of a step, two features that a mirror image turns round, and the others."""
    sums = _Terms(*totals)
    tiny = 1e-4  # keeps ratios that are 0 but for rounding from differing between units
    floor = tiny * sums.step_squared
    restored_squared = sums.restored_squared + floor
    features = {
        "usual step": sums.step / sums.known,
        "peaks or dips": 3 * sums.bend_signed / (sums.bend_squared + floor),
        "rises or falls faster": 4 * sums.step_signed / sums.step_squared,
        "memory of one step": 2 * sums.step_by_last / sums.step_squared,
        "memory of two steps": 2 * sums.step_by_second_last / sums.step_squared,
        "bends": 2 * np.log(sums.bend / sums.step + tiny),
        "roughness": np.log(sums.fourth / sums.step + tiny),
        "roughness of large steps": np.log(sums.fourth_squared / sums.step_squared + tiny) / 2,
        "even roughness": 2
        * np.log(sums.fourth_root**2 / sums.known / (sums.fourth + tiny * sums.step) + 0.1),
        "rare large steps": np.log(sums.step_squared * sums.known / sums.step**2),
        "self-test slope": 2 * sums.restored_by_true / restored_squared - 2,
        "self-test fit": 2 * sums.restored_by_true / np.sqrt(restored_squared * sums.step_squared),
        "unlike other days": np.log(sums.surprise_squared / sums.step_squared + 1e-3),
        "memory of that": 2 * sums.surprise_by_last / (sums.surprise_squared + floor),
        "unlike other weeks": np.log(
            sums.weekly_surprise_squared / sums.step_squared_if_weekly + 1e-3
        ),
        "flat share": 2 * sums.flat / sums.known,
        "level": np.where(sums.level > 0, np.log(sums.level / sums.step) / 2, 2),
        "evidence": np.log1p(sums.known.clip(max=336)) / 3,
    }
    return np.array(list(features.values()))
