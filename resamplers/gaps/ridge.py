"""Ridge regression whose penalty is relative to each term's size."""

import numpy as np
from numpy.typing import ArrayLike

from ..task import Array

FOLDS = 5
PENALTIES = (1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100)


def ridge(terms: Array, target: Array, penalty: float) -> Array:
    """The weights of `terms` (terms, steps) for the known steps of `target`."""
    known = ~np.isnan(target)
    terms = terms[:, known]
    gram = terms @ terms.T
    return np.linalg.solve(gram + penalty * _sizes(gram), terms @ target[known])


def validated_ridge(terms: Array, target: Array, folds: Array) -> Array:
    """As `ridge`, with the penalty that predicts each fold best from the others."""
    parts = [(terms[:, folds == fold], target[folds == fold]) for fold in range(FOLDS)]
    grams = np.stack([x @ x.T for x, _ in parts])
    moments = np.stack([x @ y for x, y in parts])
    gram, moment = grams.sum(0), moments.sum(0)
    sizes = _sizes(gram)

    def error(penalty: float) -> float:
        others = gram - grams + penalty * sizes
        weights = np.linalg.solve(others, (moment - moments)[..., None])[..., 0]
        return np.einsum("fi,fij,fj", weights, grams, weights) - 2 * (weights * moments).sum()

    # Of equal errors, as when there is one fold, the strongest penalty wins.
    return np.linalg.solve(gram + min(PENALTIES[::-1], key=error) * sizes, moment)


def shares(values: Array, knots: ArrayLike) -> Array:
    """(knots, steps): how much each knot counts for a value, so that weights change smoothly."""
    knots = np.asarray(knots)
    return np.array([np.interp(values, knots, one) for one in np.eye(len(knots))])


def _sizes(gram: Array) -> Array:
    """The floor keeps a term that is only rounding noise from gaining weight."""
    return np.diag(np.diag(gram) + 1e-6 * np.diag(gram).mean() + 1e-14)
