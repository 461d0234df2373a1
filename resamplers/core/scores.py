"""The scores that every table uses. Steps where either side is missing are left out."""

import numpy as np
from numpy.typing import ArrayLike

from .task import Array


def rmse(estimate: ArrayLike, truth: ArrayLike) -> float:
    return float(np.sqrt(np.nanmean(_errors(estimate, truth) ** 2)))


def mae(estimate: ArrayLike, truth: ArrayLike) -> float:
    return float(np.nanmean(np.abs(_errors(estimate, truth))))


def dtw(estimate: ArrayLike, truth: ArrayLike) -> float:
    """The least absolute error that warping the last axis leaves, per step. At most the MAE."""
    ours, theirs = (np.nan_to_num(series) for series in _jointly_known(estimate, truth))
    best = np.full((*theirs.shape[:-1], theirs.shape[-1] + 1), np.inf)
    best[..., 0] = 0
    for step in range(ours.shape[-1]):
        costs = np.abs(theirs - ours[..., step, None])
        # A path enters this row somewhere and runs along it, which a running minimum settles.
        along = costs.cumsum(-1)
        entries = np.minimum(best[..., 1:], best[..., :-1]) + costs - along
        best[..., 1:], best[..., 0] = along + np.minimum.accumulate(entries, -1), np.inf
    return float(best[..., -1].sum() / np.count_nonzero(~np.isnan(_errors(estimate, truth))))


def pcc(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Pearson's correlation coefficient."""
    ours, theirs = _jointly_known(estimate, truth)
    return float(np.corrcoef(ours[~np.isnan(ours)], theirs[~np.isnan(ours)])[0, 1])


def crps(draws: ArrayLike, truth: ArrayLike) -> float:
    """The fair continuous ranked probability score of draws along axis 0; of one, its MAE."""
    errors = np.sort(_errors(draws, truth), axis=0)
    count = len(errors)
    ranks = (2 * np.arange(count) - count + 1) / max(count * (count - 1), 1)
    return float(np.nanmean(np.abs(errors).mean(0) - np.tensordot(ranks, errors, 1)))


def ramp_distance(estimate: ArrayLike, truth: ArrayLike) -> float:
    """The Wasserstein distance between the step-to-step changes of two series."""
    ours, theirs = (np.diff(series) for series in _jointly_known(estimate, truth))
    known = ~np.isnan(ours)
    return float(np.abs(np.sort(ours[known]) - np.sort(theirs[known])).mean())


def peak_bias(estimate: ArrayLike, truth: ArrayLike, days: ArrayLike) -> float:
    """The mean daily peak over the true one, minus 1. `days` labels each step, in order."""
    starts = np.unique(days, return_index=True)[1]
    ours, theirs = (np.fmax.reduceat(series, starts) for series in _jointly_known(estimate, truth))
    return float(np.nanmean(ours) / np.nanmean(theirs) - 1)


def highest_value_bias(estimate: ArrayLike, truth: ArrayLike) -> float:
    """The highest value of the whole series over the true one, minus 1."""
    ours, theirs = _jointly_known(estimate, truth)
    return float(np.nanmax(ours) / np.nanmax(theirs) - 1)


def _errors(estimate: ArrayLike, truth: ArrayLike) -> Array:
    return np.asarray(estimate, float) - np.asarray(truth, float)


def _jointly_known(estimate: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    missing = np.isnan(_errors(estimate, truth))
    return np.where(missing, np.nan, estimate), np.where(missing, np.nan, truth)
