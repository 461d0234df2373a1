"""Gaussian-process regression, in time linear in the length.

Each value is conditioned on its nearest neighbours only. The kernel is averaged over a bank of
Matérn kernels, weighted by their Vecchia likelihood on the coarse values, with the variance
profiled out.
"""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.model import Model
from ..core.task import Array, Task, cut
from .stencils import apply_stencil, krige_means, krige_samples

WIDTH = 8
PREDICTORS = 4  # earlier values that each term of the likelihood is conditioned on
WINDOW = 168  # intervals that the likelihood sees when the look-ahead is finite

# By twice the smoothness: p and q of the kernel p(r)·exp(-r) and of its second integral
# q(r)·exp(-r) + slope·r, lowest power first, and that slope.
_MATERN = {
    1: ((1,), (1,), 1),
    3: ((1, 1), (3, 1), 2),
    5: ((1, 1, 1 / 3), (5, 7 / 3, 1 / 3), 8 / 3),
}


@dataclass(frozen=True)
class Matern:
    halves: int  # the smoothness is halves / 2
    length: float  # in coarse steps

    def covariance(self, lag: Array) -> Array:
        r = lag / self.length
        return np.polyval(_MATERN[self.halves][0][::-1], r) * np.exp(-r)

    def twice_integrated(self, lag: Array) -> Array:
        _, q, slope = _MATERN[self.halves]
        r = lag / self.length
        return self.length**2 * (np.polyval(q[::-1], r) * np.exp(-r) + slope * r)

    def weights(self, edges: Array, parts: Array, instant: bool) -> Array:
        if instant:
            return krige_samples(self.covariance, edges[:-1], parts[:-1])
        return krige_means(self.twice_integrated, edges, parts)


KERNELS = (
    *(Matern(1, length) for length in (0.25, 0.7, 2, 16)),
    *(Matern(3, length) for length in (0.6, 1.5, 4)),
    Matern(5, 1),
)


class GaussianProcess(Model):
    """The posterior mean, given each value as the interval mean or the sample that it is."""

    name = "gp"

    def history(self, step_s: float) -> int:
        return WINDOW + PREDICTORS

    def __call__(self, task: Task) -> Array:
        if task.lookahead is not None:
            shares = _posterior(*_recent_errors(task))
        elif "gp" in task.memo:
            shares = task.memo["gp"]
        else:
            errors, counts = _errors(cut(task.values, -PREDICTORS, task.values.shape[1]), task)
            shares = task.memo["gp"] = _posterior(errors.sum(1)[:, None], counts.sum(1)[:, None])
        held = task.present[..., None]
        fine = np.repeat(held, task.factor, axis=2)
        for number in np.flatnonzero(shares.max((0, 1)) > 1e-12):
            mean = apply_stencil(task, partial(_stencil, KERNELS[number]), WIDTH)
            fine += shares[..., number, None] * (mean - held)
        return fine


@lru_cache(maxsize=2048)
def _stencil(kernel: Matern, before: int, after: int, factor: int, instant: bool) -> Array:
    return kernel.weights(np.arange(-before, after + 2.0), np.arange(factor + 1) / factor, instant)


@lru_cache
def _forecasts(instant: bool) -> Array:
    edges = np.arange(-PREDICTORS, 1.0)
    return np.hstack([kernel.weights(edges, np.arange(2.0), instant) for kernel in KERNELS])


def _errors(values: Array, task: Task) -> tuple[Array, Array]:
    """Each kernel's squared error in predicting `values[:, PREDICTORS:]`, and where it counts."""
    windows = sliding_window_view(values, PREDICTORS + 1, axis=1)
    errors = ((windows[..., :-1] - windows[..., -1:]) @ _forecasts(task.instant)) ** 2
    counts = errors[..., :1] > 0  # gaps and flat nights say nothing about the kernel
    return np.where(counts, errors, 0), counts


def _recent_errors(task: Task) -> tuple[Array, Array]:
    def trailing(terms: Array) -> Array:
        totals = terms.cumsum(1)
        return totals[:, WINDOW:] - totals[:, :-WINDOW]

    errors, counts = _errors(task.around(WINDOW + PREDICTORS, 0), task)
    return trailing(errors), trailing(counts)


def _posterior(errors: Array, counts: Array) -> Array:
    least = errors.min(-1, keepdims=True)
    ratio = np.divide(least, errors, out=np.ones_like(errors), where=errors > 0)
    likelihood = ratio ** (counts / 2)
    return likelihood / likelihood.sum(-1, keepdims=True)
