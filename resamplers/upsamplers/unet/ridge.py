"""Ridge regression from a window of some channels to the fine values of others."""

from dataclasses import replace

import numpy as np

from ...core.ridge import FOLDS, FoldSums, cross_validated_ridge
from ...core.task import Array, Task

REACHES = (1, 4, 16)  # neighbours on each side, to choose from
PENALTIES = 10.0 ** np.arange(-8, 4)
_BLOCK = 8192  # intervals at a time


def fit_ridge(values: Array, fine: Array) -> Array:
    """Weights (outputs, terms, factor) for `values` (channels, intervals).

    Each output gets the reach and the penalty that predict whole stretches best from the others.
    """
    task = Task(values, fine.shape[2], 1.0, range(values.shape[1]))
    usable = ~np.isnan(values).any(0)
    return np.array([_fit_one(task, each, usable & ~np.isnan(each).any(1)) for each in fine])


def predict_ridge(weights: Array, task: Task) -> Array:
    """(outputs, wanted, factor)."""
    blocks = (task.wanted[at : at + _BLOCK] for at in range(0, len(task.wanted), _BLOCK))
    return np.concatenate([_terms(replace(task, wanted=each)) @ weights for each in blocks], 1)


def _terms(task: Task) -> Array:
    """(wanted, terms): a one, the values, and their changes on both sides, the nearest first.

    A change that lies beyond the look-ahead or in a gap is 0.
    """
    reach, count = REACHES[-1], len(task.wanted)
    ahead = task.reach(reach)
    steps, unseen = np.diff(task.around(reach, ahead)), np.zeros_like(task.present)
    starts = [at for lag in range(reach) for at in (reach - 1 - lag, reach + lag)]
    changes = [steps[:, at : at + count] if at < reach + ahead else unseen for at in starts]
    rows = [np.ones((1, count)), task.present, *changes]
    return np.nan_to_num(np.concatenate(rows).T)


def _fit_one(task: Task, fine: Array, known: Array) -> Array:
    rows, channels = np.flatnonzero(known), len(task.values)
    width = 1 + channels * (1 + 2 * REACHES[-1])
    # Centred, as sums of squares lose a small signal on a large level.
    centre, level = task.values[:, rows].mean(1), fine[rows].mean()
    task = replace(task, values=task.values - centre[:, None])
    sums = FoldSums.empty(width, task.factor)
    for fold, own in enumerate(np.array_split(rows, FOLDS)):
        for number in np.unique(own // _BLOCK):
            block = own[own // _BLOCK == number]
            terms = _terms(replace(task, wanted=range(block[0], block[-1] + 1)))[block - block[0]]
            sums.add(fold, terms, fine[block] - level)
    sizes = np.where(sums.squares > 0, sums.squares, 1)
    sizes[0] = 1e-9  # the constant is all but free
    penalties = (
        np.where(np.arange(width) < 1 + channels * (1 + 2 * reach), penalty * sizes, np.inf)
        for reach in REACHES
        for penalty in PENALTIES
    )
    weights = cross_validated_ridge(sums, penalties)[0]
    weights[0] += level - centre @ weights[1 : 1 + channels]
    return weights
