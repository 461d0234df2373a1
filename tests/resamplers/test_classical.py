"""The classical methods and the projection, against independent solutions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.interpolate import CubicSpline

from finestep.resamplers import upsample
from finestep.resamplers.core import scores
from finestep.resamplers.core.projection import project
from finestep.resamplers.upsamplers.gp import KERNELS

VALUES = np.random.default_rng(0).normal(0, 1, 60)


def test_linear_joins_the_centres(series):
    fine = upsample(series(VALUES), "15min", method="linear", conserve=False)
    assert_allclose(fine, np.interp((np.arange(240) + 0.5) / 4, np.arange(60) + 0.5, VALUES))


def test_spline_is_the_natural_spline_through_the_energy(series):
    energy = CubicSpline(np.arange(61), np.r_[0, VALUES.cumsum()], bc_type="natural")
    expected = np.diff(energy(np.arange(241) / 4)) * 4
    assert_allclose(upsample(series(VALUES), "15min", method="spline"), expected, atol=1e-5)


def test_spline_of_samples_is_the_natural_spline(series):
    expected = CubicSpline(np.arange(60), VALUES, bc_type="natural")(np.arange(237) / 4)
    assert_allclose(
        upsample(series(VALUES), "15min", method="spline", kind="instant"), expected, atol=1e-5
    )


def test_a_gap_is_an_end_to_the_spline(series):
    whole = upsample(series(np.r_[VALUES[:9], np.nan, VALUES[9:]]), "15min", method="spline")
    assert_allclose(whole.iloc[:36], upsample(series(VALUES[:9]), "15min", method="spline"))


@pytest.mark.parametrize("kernel", KERNELS)
def test_gp_weights_are_those_of_a_dense_process(kernel):
    times = (np.arange(5 * 200) + 0.5) / 200 - 2
    covariance = kernel.covariance(np.abs(times[:, None] - times)) + 1e5  # an unknown mean
    coarse = np.kron(np.eye(5), np.full(200, 1 / 200))
    fine = np.kron(np.eye(20), np.full(50, 1 / 50))[8:12]
    expected = np.linalg.solve(coarse @ covariance @ coarse.T, coarse @ covariance @ fine.T)
    assert_allclose(
        kernel.weights(np.arange(-2, 4.0), np.arange(5) / 4, False), expected, atol=2e-3
    )


@pytest.mark.parametrize(("smoothing", "rival"), [(0, "spline"), (8, "linear")])
def test_gp_finds_the_smoothness(series, smoothing, rival):
    truth = np.random.default_rng(1).normal(0, 1, 4000)
    for _ in range(smoothing):
        truth = np.convolve(truth, np.ones(4) / 4, "same")
    data = series(truth.reshape(-1, 4).mean(1))
    ours, theirs = (scores.rmse(upsample(data, "15min", method=m), truth) for m in ("gp", rival))
    assert ours < 0.99 * theirs


@given(st.integers(0, 10**6), st.integers(2, 30))
def test_the_projection_is_the_nearest_point(seed, parts):
    rng = np.random.default_rng(seed)
    fine, mean = rng.normal(0.5, 1, parts), rng.uniform(0.01, 0.99)
    shift = optimize.brentq(lambda by: (fine + by).clip(0, 1).mean() - mean, -10, 10, xtol=1e-14)
    projected = project(fine[None].copy(), np.array([mean]), np.zeros(1), np.ones(1))
    assert_allclose(projected[0], (fine + shift).clip(0, 1), atol=1e-10)


def test_scores():
    truth, draws = VALUES, np.random.default_rng(2).normal(0, 1, (7, 60))
    pairs = np.abs(draws[:, None] - draws).sum((0, 1)) / (7 * 6)
    assert scores.crps(draws, truth) == pytest.approx(
        (np.abs(draws - truth).mean(0) - pairs / 2).mean()
    )
    assert scores.crps(draws[:1], truth) == pytest.approx(scores.mae(draws[0], truth))
    expected = stats.wasserstein_distance(np.diff(draws[0]), np.diff(truth))
    assert scores.ramp_distance(draws[0], truth) == pytest.approx(expected)
    assert scores.rmse([1, np.nan, 7], [0, 5, 0]) == pytest.approx(5)
    assert scores.peak_bias([1, 2, 4, 0], [2, 4, 4, 8], [0, 0, 1, 1]) == pytest.approx(-0.5)
