"""Pruning takes out the units that never fire, and so changes no output."""

import numpy as np
from numpy.testing import assert_allclose

from finestep.benchmarks.pretrain.pruning import pruned
from finestep.resamplers.upsamplers.shipped import Auto, gated


def test_units_that_never_fire_go_and_the_outputs_stay():
    rng = np.random.default_rng(0)
    weights = {name: tensor.copy() for name, tensor in Auto().weights.items()}
    weights["guess.first.bias"][10:50] = -1e6
    features = rng.normal(size=(500, 98)).astype(np.float32)
    fewer = Auto(pruned(weights, features, rng)).weights
    assert len(fewer["guess.first.bias"]) <= len(weights["guess.first.bias"]) - 40
    for name in ("guess", "draw"):
        assert_allclose(*(gated(each, name, features.T) for each in (fewer, weights)), atol=1e-3)
