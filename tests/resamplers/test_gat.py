import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import InputError, downsample, fit, upsample
from finestep.resamplers.gat.settings import ATTENTIONS
from finestep.resamplers.scores import rmse


@pytest.fixture(scope="module")
def truth(series):
    """Flat stretches with jumps at any quarter, which look alike at every scale."""
    rng = np.random.default_rng(0)
    return series(
        np.repeat(rng.uniform(1, 5, 400), rng.integers(12, 60, 400))[:12_000], freq="15min"
    )


@pytest.fixture(scope="module")
def hours(truth):
    return downsample(truth, "1h")


def test_untrained_it_is_the_spline(hours):
    untrained = upsample(hours, "15min", method=fit("gat", hours, "15min", steps=0))
    assert_allclose(untrained, upsample(hours, "15min", method="spline"), atol=1e-3)


def test_training_on_coarse_data_improves_the_fine_result(truth, hours):
    trained, untrained = (fit("gat", hours, "15min", steps=steps) for steps in (200, 0))
    errors = [rmse(upsample(hours, "15min", method=model), truth) for model in (trained, untrained)]
    assert errors[0] < 0.95 * errors[1]


@pytest.mark.parametrize("attention", ATTENTIONS)
@pytest.mark.parametrize("recipe", ["restore", "paper"])
def test_every_variant_learns_something_finite(hours, attention, recipe):
    models = [
        fit("gat", hours, "15min", recipe=recipe, attention=attention, steps=n) for n in (0, 16)
    ]
    before, after = (upsample(hours, "15min", method=model, conserve=False) for model in models)
    assert np.isfinite(after).all()
    assert not after.equals(before)


def test_a_seed_fixes_the_model_and_torch_keeps_its_state(hours):
    state = torch.get_rng_state()
    first, second, other = (
        fit("gat", hours, "15min", steps=8, seed=s).state()[1] for s in (1, 1, 2)
    )
    assert torch.equal(state, torch.get_rng_state())
    for name, weights in first.items():
        assert_array_equal(weights, second[name])
    assert not np.array_equal(first["embed_fine.weight"], other["embed_fine.weight"])


@pytest.mark.parametrize(
    "values", [[3.0] * 500, [0.0] * 500, [1, 2, 3], [np.nan] * 50, [1, np.nan] * 99]
)
def test_data_with_nothing_to_learn_gives_the_spline(series, values):
    data = series(values)
    assert_allclose(upsample(data, "15min", method="gat"), upsample(data, "15min", method="spline"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": 1e30, "steps": 20}, "diverged.*Lower the learning rate"),
        ({"epochs": 3}, "Unknown option.*steps"),
        ({"attention": "conv"}, "SELF, CONV"),
        ({"width": 25}, "even width"),
    ],
)
def test_bad_options(hours, options, message):
    with pytest.raises(InputError, match=message):
        fit("gat", hours, "15min", **options)


def test_it_refuses_fine_data(truth, hours):
    with pytest.raises(InputError, match="coarse data alone"):
        fit("gat", hours, "15min", fine=truth)
