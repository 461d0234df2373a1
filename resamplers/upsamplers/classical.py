"""Hold, linear and spline."""

from functools import lru_cache

import numpy as np

from ..core.model import Model
from ..core.task import Array, Task
from .stencils import apply_stencil, krige_means, krige_samples

SPLINE_WIDTH = 12  # a neighbour's weight falls by 3.7 a step, so this is exact to 1e-7


class Hold(Model):
    """Repeat each value."""

    name = "hold"
    holds = True

    def __call__(self, task: Task) -> Array:
        return np.repeat(task.present[..., None], task.factor, axis=2)


class Linear(Model):
    """Straight lines between interval centres, or between samples."""

    name = "linear"

    def history(self, step_s: float) -> int:
        return 1

    def __call__(self, task: Task) -> Array:
        return apply_stencil(task, linear_stencil, 1)


class Spline(Model):
    """The natural cubic spline through the cumulative energy, or through the samples."""

    name = "spline"

    def history(self, step_s: float) -> int:
        return SPLINE_WIDTH

    def __call__(self, task: Task) -> Array:
        return apply_stencil(task, spline_stencil, SPLINE_WIDTH)


@lru_cache(maxsize=64)
def linear_stencil(before: int, after: int, factor: int, instant: bool) -> Array:
    known = np.arange(-before, after + 1)
    parts = np.arange(factor) / factor
    if instant and before and not after:  # the next sample is not known: extrapolate
        return np.array([-parts, 1 + parts])
    wanted = parts if instant else parts + 0.5 / factor - 0.5
    return np.array([np.interp(wanted, known, unit) for unit in np.eye(len(known))])


@lru_cache(maxsize=512)
def spline_stencil(before: int, after: int, factor: int, instant: bool) -> Array:
    """Kriging with the generalised covariance |h|³ is the natural cubic spline."""
    edges = np.arange(-before, after + 2.0)
    parts = np.arange(factor + 1) / factor
    if instant:
        return krige_samples(lambda lag: lag**3, edges[:-1], parts[:-1], trend=True)
    weights = krige_means(lambda lag: -(lag**3), edges, parts)
    # Only its own value may make an interval's mean. Solving leaves that a little off.
    return weights + (np.eye(len(weights))[before] - weights.mean(1))[:, None]
