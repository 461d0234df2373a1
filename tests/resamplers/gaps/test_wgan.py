"""The WGAN-GP: its parts against the paper's equations, its training and its saved models."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from finestep.resamplers import InputError, fill_gaps, fit, load, upsample
from finestep.resamplers.core.methods import resolve
from finestep.resamplers.core.scores import rmse
from finestep.resamplers.gaps.wgan import training as adversaries
from finestep.resamplers.gaps.wgan.networks import Critic
from finestep.resamplers.gaps.wgan.settings import WganSettings

SAVED = Path(__file__).parent / "wgan_format1.safetensors"  # never written again
TINY = {"epochs": 2, "width": 8}


def test_the_penalty_of_a_linear_critic_is_known():
    critic = torch.nn.Linear(2, 1)
    critic.weight.data = torch.tensor([[3.0, 4.0]])
    penalty = adversaries.gradient_penalty(critic, torch.zeros(5, 2), torch.ones(5, 2))
    assert penalty.item() == pytest.approx((5 - 1) ** 2)
    penalty.backward()  # 2 (|w| - 1) w / |w|: it must reach the critic's weights
    np.testing.assert_allclose(critic.weight.grad, [[4.8, 6.4]], rtol=1e-6)


@pytest.mark.parametrize("sigmoid", [False, True])
def test_the_critic_is_two_convolutions_and_a_linear_layer(sigmoid):
    critic, window = Critic(WganSettings.of(900, {"sigmoid": sigmoid})), torch.randn(3, 480)
    first = critic.first.weight.view(64, 5, 8)
    second = critic.second.weight.view(64, 3, 64).transpose(1, 2)
    features = window.view(3, 5, 96)
    for weight, bias in ((first, critic.first.bias), (second, critic.second.bias)):
        features = torch.conv1d(features, weight, bias, stride=weight.shape[-1])
        features = torch.nn.functional.leaky_relu(features, 0.2)
    score = critic.score(features.transpose(1, 2).flatten(1))
    torch.testing.assert_close(critic(window), score.sigmoid() if sigmoid else score)


def test_each_batch_serves_two_critic_and_five_generator_updates(make, monkeypatch):
    calls, fake = [], adversaries._Adversaries._fake

    def spy(self, history, known):
        calls.append((torch.is_grad_enabled(), history))
        return fake(self, history, known)

    monkeypatch.setattr(adversaries._Adversaries, "_fake", spy)
    fit("wgan", make.pv(), batch=8, **TINY)  # 16 windows
    assert [learns for learns, _ in calls] == ([False] * 2 + [True] * 5) * 4
    same_batch = [calls[at][1] is calls[at + 1][1] for at in range(7)]
    assert same_batch == [True] * 6 + [False]


def test_it_learns_the_day_from_a_series_with_gaps(make):
    truth = make.pv(60, clouds=0.4)
    data = make.holed(truth, (300, 72), (900, 200), *((start, 1) for start in range(5, 1440, 31)))
    ours, line = fill_gaps(data, method="wgan"), data.interpolate()
    assert rmse(ours, truth) < 0.3 * rmse(line, truth)


def test_training_is_repeatable_in_any_unit_and_leaves_torch_alone(make):
    data, state = make.holed(make.pv(), (200, 30)), torch.get_rng_state()
    filled, in_watts, other = (
        fill_gaps(data, method=fit("wgan", data * unit, seed=seed, **TINY))
        for unit, seed in ((1, 0), (1000, 0), (1, 1))
    )
    np.testing.assert_allclose(in_watts, filled, atol=1e-5)
    assert not np.allclose(other, filled)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("step", "options"),
    [("7min", {}), ("1D", {}), ("1h", {"stride": 1, "history": np.int64(5), "horizon": 7})],
)
def test_a_saved_model_fills_alike(make, tmp_path, step, options):
    data = make.holed(make.office(70 if step == "1D" else 12, step=step), (0, 2), (40, 9))
    model = fit("wgan", data.to_frame().assign(twice=2 * data), **TINY, **options)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").losses == model.losses
    assert fill_gaps(data, method=tmp_path / "model").equals(fill_gaps(data, method=model))


def test_the_model_saved_by_the_first_release_still_fills_alike(make):
    data = make.holed(make.pv(clouds=0), (100, 72))
    filled = fill_gaps(data, method=str(SAVED))
    assert rmse(filled[data.isna()], make.pv(clouds=0)[data.isna()]) < 0.5
    np.testing.assert_allclose(filled.iloc[[105, 132, 159]], [3.3965, 4.4677, 3.4069], atol=1e-3)


def test_gap_models_and_upsampling_models_are_not_mixed_up(make, tmp_path):
    resolve("spline").save(tmp_path / "spline.safetensors")
    data = make.holed(make.pv(), (100, 5))
    for method in (SAVED, load(SAVED), "wgan"):
        with pytest.raises(InputError, match=r"fills gaps.*fill_gaps"):
            upsample(data, "15min", method=method)
    with pytest.raises(InputError, match="upsamples and cannot fill gaps"):
        fill_gaps(data, method=tmp_path / "spline.safetensors")
    with pytest.raises(InputError, match="without `to`"):
        fit("wgan", data, "15min")


def test_a_model_refuses_data_that_it_cannot_fill(make):
    with pytest.raises(InputError, match="fitted at a step of 1h, and the data has 15min"):
        fill_gaps(make.holed(make.pv(step="15min"), (40, 5)), method=SAVED)
    with pytest.raises(InputError, match="'pv' is shorter than the 24 steps"):
        fill_gaps(make.holed(make.pv(0.5), (8, 1)), method=SAVED)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"batch": 0}, "batch must be a whole number"),
        ({"penalty": "ten"}, "penalty must be a number"),
        ({"sigmoid": "no"}, "sigmoid must be True or False"),
        ({"history": 72}, "must exceed history"),
        ({"horizon": 24_000}, "the limit is 20,000"),
        ({"guides": pd.Series()}, "cannot use guides"),
    ],
)
def test_bad_options_are_named(make, options, message):
    with pytest.raises(InputError, match=message):
        fit("wgan", make.pv(), **options)
