"""Cross-validated ridge regression, against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from finestep.resamplers.core.ridge import FOLDS, FoldSums, errors_saved_by_group

linear_model = pytest.importorskip("sklearn.linear_model")


@pytest.mark.parametrize("group", [slice(0, 3), slice(3, 7), slice(7, 12)])
def test_the_error_saved_for_each_penalty_of_a_group(group):
    rng = np.random.default_rng(0)
    terms, folds = rng.normal(size=(40, 12)), np.arange(40) % FOLDS
    targets = terms @ rng.normal(size=(12, 2)) + rng.normal(size=(40, 2))
    penalty, trials = rng.uniform(1, 9, 12), np.array([0.1, 5.0, 300.0])
    saved = errors_saved_by_group(FoldSums.of(terms, targets, folds), penalty, group, trials)
    for trial, ours in zip(trials, saved, strict=True):
        penalty[group] = trial
        scaled, predicted = terms / np.sqrt(penalty), np.empty_like(targets)
        for unseen in folds == np.arange(FOLDS)[:, None]:
            model = linear_model.Ridge(1, fit_intercept=False)
            predicted[unseen] = model.fit(scaled[~unseen], targets[~unseen]).predict(scaled[unseen])
        assert_allclose(ours, (targets**2).sum() - ((targets - predicted) ** 2).sum())
