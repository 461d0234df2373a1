"""Ridge regression, with its penalty chosen by cross-validation. All methods use this one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .task import Array

FOLDS = 5


@dataclass(frozen=True)
class FoldSums:
    """All that a least-squares fit needs to know of its examples, for each fold."""

    grams: Array  # (folds, terms, terms)
    moments: Array  # (folds, terms, outputs)

    @classmethod
    def empty(cls, terms: int, outputs: int) -> FoldSums:
        return cls(np.zeros((FOLDS, terms, terms)), np.zeros((FOLDS, terms, outputs)))

    @classmethod
    def of(cls, terms: Array, targets: Array, folds: Array) -> FoldSums:
        """From `terms` (examples, terms), `targets` (examples, outputs) and each one's fold."""
        sums = cls.empty(terms.shape[1], targets.shape[1])
        for fold in range(FOLDS):
            sums.add(fold, terms[folds == fold], targets[folds == fold])
        return sums

    def add(self, fold: int, terms: Array, targets: Array) -> None:
        """Take in more examples, so that a long series never has to be in memory at once."""
        self.grams[fold] += terms.T @ terms
        self.moments[fold] += terms.T @ targets

    def without_each_fold(self) -> tuple[Array, Array]:
        """For each fold, the grams and the moments of all the others."""
        return self.grams.sum(0) - self.grams, self.moments.sum(0) - self.moments

    @property
    def squares(self) -> Array:
        """Each term's sum of squares, which a penalty should be relative to."""
        return self.grams.sum(0).diagonal()


def ridge(gram: Array, moment: Array, penalty: Array) -> Array:
    """The weights (..., terms, outputs). A term whose `penalty` is infinite gets none."""
    used = np.flatnonzero(np.isfinite(penalty))
    system = gram[..., used[:, None], used] + np.diag(penalty[used])
    weights = np.zeros_like(moment)
    weights[..., used, :] = np.linalg.solve(system, moment[..., used, :])
    return weights


def cross_validated_ridge(sums: FoldSums, penalties: Iterable[Array]) -> tuple[Array, float]:
    """Fit with the penalty that predicts each fold best from the others; of equals, the first.

    Returns the weights (terms, outputs), and the squared error that they save on unseen folds.
    """
    best = max(penalties, key=lambda penalty: error_saved(sums, penalty))
    return ridge(sums.grams.sum(0), sums.moments.sum(0), best), error_saved(sums, best)


def error_saved(sums: FoldSums, penalty: Array) -> float:
    """The squared error that a fit with this penalty saves on each fold, when made without it."""
    return float(_saved_by(ridge(*sums.without_each_fold(), penalty), sums))


def errors_saved_by_group(sums: FoldSums, penalty: Array, group: slice, trials: Array) -> Array:
    """`error_saved` for each of the `trials`, as the penalty of the terms in `group`.

    The other terms keep their finite `penalty`, so they are solved for once (a Schur complement).
    """
    grams, moments = sums.without_each_fold()
    others = np.delete(np.arange(len(penalty)), group)
    coupling, outputs = grams[:, others, group], moments.shape[-1]
    solved = np.linalg.solve(
        grams[:, others[:, None], others] + np.diag(penalty[others]),
        np.concatenate([moments[:, others], coupling], axis=-1),
    )
    alone, response = solved[..., :outputs], solved[..., outputs:]
    gram = grams[:, group, group] - coupling.mT @ response
    systems = gram + trials[:, None, None, None] * np.eye(gram.shape[-1])
    weights = np.empty((len(trials), *moments.shape))
    weights[..., group, :] = np.linalg.solve(systems, moments[:, group] - coupling.mT @ alone)
    weights[..., others, :] = alone - response @ weights[..., group, :]
    return _saved_by(weights, sums)


def _saved_by(weights: Array, sums: FoldSums) -> Array:
    """The squared error that the weights (..., folds, terms, outputs) save on their folds."""
    return (weights * (2 * sums.moments - sums.grams @ weights)).sum((-3, -2, -1))
