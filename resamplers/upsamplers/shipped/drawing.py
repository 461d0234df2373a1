"""One draw of an interval: Gaussian noise along its time, bent into pulses, dips or ripples.

The network only chooses the settings: how much of each sort of noise, and a rising curve that
bends their sum. More noise at some time thus always means more power at that time, in any series,
so series that share a part of their noise share that part of their detail.

These functions run on numpy arrays, and on torch tensors for training. Examples come last.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.task import Array, Task
from ...timeseries.regrid import rebin
from .network import power_of_two

MOST_POINTS = 60  # of noise in an interval; a finer step interpolates between them
LATENT = 3  # random numbers that choose an interval's settings
_KNOTS = (-1e9, -1.5, -0.3, 0.3, 1.5, 1e9)  # between which the curve has one slope
_SORTS = 4  # of noise: at the edges, slow, quick, and white
SETTINGS = _SORTS + len(_KNOTS) - 1 + 8
_LARGEST_GUESS = 4
_QUICK_MEMORY = 1 / 12  # of an interval


@dataclass(frozen=True)
class Shapes:
    """The fixed matrices of a draw, for one factor and sort of value."""

    noise: Any  # (sorts * points, points + 2): from white noise and that of the two edges
    trends: Any  # (points, 3): a constant, a slope and a bow
    to_parts: Any  # (factor, points), or None where the points are the parts
    arch: Any  # (factor, 1): zero at both ends, with a mean of 1
    instant: bool


def noise_width(factor: int) -> int:
    """The random numbers of each interval: its points, its right edge, and the latent ones."""
    return min(factor, MOST_POINTS) + 1 + LATENT


def switched(task: Task) -> Array:
    """(series, wanted, factor): the departure from each value if the device switched only once.

    A value between its neighbours is first the one and then the other. Any other is held.
    """
    level, sides = task.present, task.around(1, task.reach(1))
    if task.instant or task.lookahead == 0:
        return np.zeros((*level.shape, task.factor))
    before, after = sides[:, :-2] - level, sides[:, 2:] - level
    between = before * after < 0
    jump = np.where(between, before - after, 0)
    first_share = np.divide(-after, jump, out=np.zeros_like(jump), where=between)
    early = (first_share * task.factor - np.arange(task.factor)[:, None, None]).clip(0, 1)
    return np.moveaxis((early - first_share) * jump, 0, -1)


def draw_detail(
    settings: Any,
    shapes: Shapes,
    guess: Any,
    switch: Any,
    noise: Any,
    left_edge: Any,
    spread: float = 1.0,
) -> Any:
    """A draw's departure (factor, examples) from the best guess, in units of the local scale.

    `settings` are from the network's `texture`, which takes the last `LATENT` rows of `noise`
    (noise_width, examples). `guess` and `switch` are the departures of the best guess and of
    `switched` from the interval's value, in the same units. `left_edge` is the number that the
    interval before has for its right edge, so that draws join without a seam. `spread` scales the
    random part.
    """
    points = len(shapes.trends)
    guess, switch = (each.clip(-_LARGEST_GUESS, _LARGEST_GUESS) for each in (guess, switch))
    sizes = power_of_two(settings[: _SORTS + len(_KNOTS)].clip(-12, 6))
    amounts, slopes, size = sizes[:_SORTS], sizes[_SORTS:-1], sizes[-1]
    trends, (follows, flattens, switches, arched) = settings[-7:-4], settings[-4:]

    sorts = shapes.noise[:, :-1] @ noise[: points + 1] + shapes.noise[:, -1:] * left_edge
    path = (sorts.reshape(_SORTS, points, -1) * amounts[:, None]).sum(0) + shapes.trends @ trends
    if shapes.to_parts is not None:
        path = shapes.to_parts @ path
    path = path + follows * guess
    pieces = zip(slopes, pairwise(_KNOTS), strict=True)
    bent: Any = sum(slope * path.clip(low, high) for slope, (low, high) in pieces)
    flattens, switches = (flattens + 0.3).clip(max=1), (switches + 0.5).clip(0, 1)
    detail = bent * (size * (spread / 8)) + flattens * (switches * switch - guess)
    if shapes.instant:
        return detail - detail[:1]
    # A mean that is taken off in the middle leaves the edges where they were.
    return detail - detail.mean(0) * (1 + (arched + 0.5).clip(0, 1) * (shapes.arch - 1))


@lru_cache(maxsize=64)
def shapes_of(factor: int, instant: bool) -> Shapes:
    points = min(factor, MOST_POINTS)
    at, parts_at = ((np.arange(n) + (0 if instant else 0.5)) / n for n in (points, factor))
    fine_at = at if instant else (np.arange(MOST_POINTS) + 0.5) / MOST_POINTS
    to_points = np.eye(points) if instant else rebin(np.eye(MOST_POINTS), points).T

    bridge = np.minimum.outer(fine_at, fine_at) - np.outer(fine_at, fine_at)
    if not instant:  # a random walk between the edges, given that it has no mean
        bridge -= np.outer(bridge.mean(1), bridge.mean(0)) / bridge.mean()
    quick = np.exp(-np.abs(fine_at[:, None] - fine_at) / _QUICK_MEMORY)
    covariances = [to_points @ each @ to_points.T for each in (bridge, quick)]
    noise = np.zeros((_SORTS, points, points + 2))
    noise[1:, :, :points] = [*map(_square_root, covariances), np.eye(points)]
    if instant:  # the sample itself is known, and so are both edges
        noise[:, 0] = 0
    else:
        noise[0, :, points:] = np.array([3 * t**2 - 2 * t for t in (at, 1 - at)]).T
    noise /= np.sqrt((noise**2).sum(2).mean(1))[:, None, None] + 1e-9
    noise[2:] /= 4  # so that an untrained network starts with mostly slow noise

    trends = np.array([np.ones(points), 2 * at - 1, 6 * at * (1 - at) - 1]).T
    to_parts = None
    if factor > points:
        to_parts = np.array([np.interp(parts_at, at, unit) for unit in np.eye(points)], "f").T
    arch = (parts_at * (1 - parts_at))[:, None]
    matrices = noise.reshape(-1, points + 2), trends, arch / arch.mean()
    of_noise, of_trends, of_arch = (each.astype(np.float32) for each in matrices)
    return Shapes(of_noise, of_trends, to_parts, of_arch, instant)


def _square_root(covariance: Array) -> Array:
    """The symmetric one, with which each point follows the random number of its own time most."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0)) @ vectors.T
