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
    weights = ridge(sums.grams.sum(0) - sums.grams, sums.moments.sum(0) - sums.moments, penalty)
    return float((weights * (2 * sums.moments - sums.grams @ weights)).sum())
