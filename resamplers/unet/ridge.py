"""Ridge regression from a window of some channels to the fine values of others."""

from dataclasses import replace

import numpy as np

from ..task import Array, Task

REACHES = (1, 4, 16)  # neighbours on each side, to choose from
PENALTIES = 10.0 ** np.arange(-8, 4)
FOLDS = 5
_BLOCK = 8192  # intervals at a time


def fit(values: Array, fine: Array) -> Array:
    """Weights (outputs, terms, factor) for `values` (channels, intervals).

    Each output gets the reach and the penalty that predict whole stretches best from the others.
    """
    task = Task(values, fine.shape[2], 1.0, range(values.shape[1]))
    usable = ~np.isnan(values).any(0)
    return np.array([_fit_one(task, each, usable & ~np.isnan(each).any(1)) for each in fine])


def predict(weights: Array, task: Task) -> Array:
    """(outputs, wanted, factor)."""
    blocks = (task.wanted[at : at + _BLOCK] for at in range(0, len(task.wanted), _BLOCK))
    return np.concatenate([_terms(replace(task, wanted=each)) @ weights for each in blocks], 1)


def _terms(task: Task) -> Array:
    """(wanted, terms): a one, the values, and their changes on both sides, the nearest first.

    A change that is out of sight or in a gap is 0.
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
    grams, moments = np.zeros((FOLDS, width, width)), np.zeros((FOLDS, width, task.factor))
    for fold, own in enumerate(np.array_split(rows, FOLDS)):
        for block in np.split(own, np.flatnonzero(np.diff(own // _BLOCK)) + 1) if own.size else ():
            terms = _terms(replace(task, wanted=range(block[0], block[-1] + 1)))[block - block[0]]
            grams[fold] += terms.T @ terms
            moments[fold] += terms.T @ (fine[block] - level)
    gram, moment = grams.sum(0), moments.sum(0)
    sizes = np.r_[1e-9, np.where(gram.diagonal() > 0, gram.diagonal(), 1)[1:]]

    def solve(gram: Array, moment: Array, reach: int, penalty: float) -> Array:
        used = slice(1 + channels * (1 + 2 * reach))
        weights = np.zeros_like(moment)
        system = (gram + penalty * np.diag(sizes))[..., used, used]
        weights[..., used, :] = np.linalg.solve(system, moment[..., used, :])
        return weights

    def error(choice: tuple[int, float]) -> float:
        weights = solve(gram - grams, moment - moments, *choice)
        return float((weights * (grams @ weights - 2 * moments)).sum())

    weights = solve(gram, moment, *min(((r, p) for r in REACHES for p in PENALTIES), key=error))
    weights[0] += level - centre @ weights[1 : 1 + channels]
    return weights
