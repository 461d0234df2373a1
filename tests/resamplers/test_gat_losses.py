"""The paper's equations, against loops that spell them out."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from finestep.resamplers.upsamplers.gat import losses

RNG = np.random.default_rng(0)


def tensor(values):
    return torch.tensor(values, dtype=torch.float32)


@pytest.mark.parametrize(("factor", "weights"), [(3, [1, 1, 1]), (4, [0.5, 1, 1, 1, 0.5])])
def test_a_samples_window_lies_around_it(factor, weights):
    fine = RNG.normal(size=(1, 6, factor))
    known = np.ones_like(fine)
    known[0, -1, 1:] = 0  # past the last sample
    total, count = (np.convolve(each.ravel(), weights, "same") for each in (fine * known, known))
    means = losses.window_means(tensor(fine), tensor(known), centred=True)
    assert_allclose(means[0], total[::factor] / count[::factor], atol=1e-6)


def test_the_three_losses_of_the_text():
    fine, coarse = RNG.normal(size=(2, 5, 4)), RNG.normal(size=(2, 5))
    ours = losses.input_losses(tensor(fine), tensor(coarse), torch.ones(2, 5, 4), losses.OF_MEANS)
    missed = fine.mean(-1) - coarse
    expected = missed, np.diff(fine.reshape(2, -1), 2), np.diff(fine.mean(-1)) - np.diff(coarse)
    assert_allclose(ours, [np.mean(each**2) for each in expected], rtol=1e-5)


@pytest.mark.parametrize("reading", losses.READINGS.values(), ids=list(losses.READINGS))
def test_the_window_loss_reaches_the_points_between_samples(reading):
    fine = tensor(RNG.normal(size=(1, 5, 4))).requires_grad_()
    losses.input_losses(fine, fine[..., 0].detach(), torch.ones(1, 5, 4), reading)[0].backward()
    assert fine.grad[:, :-1, 1:].abs().min() > 0


def test_feature_matching_compares_batches_and_averages_over_features():
    real = tensor(RNG.normal(size=(16, 8)))
    assert losses.feature_matching(real, real.flip(0)) == pytest.approx(0, abs=1e-10)
    assert losses.feature_matching(real, real + 0.5) == pytest.approx(0.25)
    doubled = 2 * real - real.mean(0)
    assert losses.feature_matching(real, doubled) == pytest.approx(real.numpy().var(0).mean())
