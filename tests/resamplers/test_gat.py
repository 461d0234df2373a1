from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import InputError, downsample, fit, upsample
from finestep.resamplers.core import SavedModel
from finestep.resamplers.core.scores import rmse
from finestep.resamplers.learning import training
from finestep.resamplers.upsamplers.gat.likeness import like_coarser_copy
from finestep.resamplers.upsamplers.gat.phases import Trainer
from finestep.resamplers.upsamplers.gat.settings import ATTENTIONS

SMALL = {"window": 8, "width": 8, "batch": 8}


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


@pytest.fixture(scope="module")
def ten_days(hours):
    """For tests of how training runs, whose checks would take long on all the hours."""
    return hours.iloc[:240]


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
        fit("gat", hours, "15min", recipe=recipe, attention=attention, **options)
        for options in (
            {"steps": 0},
            {"steps": 60} if recipe == "restore" else SMALL | {"steps": 16},
        )
    ]
    before, after = (upsample(hours, "15min", method=model, conserve=False) for model in models)
    assert np.isfinite(after).all()
    assert not after.equals(before)


def test_a_seed_fixes_the_model_and_torch_keeps_its_state(ten_days):
    state = torch.get_rng_state()
    first, second, other = (
        fit("gat", ten_days, "15min", steps=8, seed=s, **SMALL).state()[1] for s in (1, 1, 2)
    )
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_equal(first, second)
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


def test_other_fine_data_with_the_same_hours_gives_the_same_model(truth):
    quarters = truth.round()  # whole numbers, so that their order cannot change a mean
    shuffled = np.random.default_rng(1).permuted(quarters.to_numpy().reshape(-1, 4), axis=1)
    other = pd.Series(shuffled.ravel(), truth.index)
    assert not other.equals(quarters)
    first, second = (
        fit("gat", downsample(f, "1h"), "15min", steps=8, **SMALL) for f in (quarters, other)
    )
    assert_same(first, second)


def assert_same(first, second):
    np.testing.assert_equal(first.state(), second.state())


@pytest.mark.parametrize("recipe", ["restore", "paper"])
@pytest.mark.parametrize("updates", [5, 14, 17])
def test_an_interrupted_training_resumes_to_the_same_model(
    ten_days, tmp_path, monkeypatch, recipe, updates
):
    options = {"recipe": recipe, "steps": 8, "later_share": 0.5, "dropout": 0.1} | SMALL
    left, update = iter(range(updates - 1)), training._update

    def until_interrupted(objective):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return update(objective)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_update", until_interrupted)
        fit("gat", ten_days, "15min", checkpoint=tmp_path / "at", **options)
    whole = fit("gat", ten_days, "15min", **options)
    assert whole.state()[1]["out.weight"].any()  # it has learnt something to resume to
    left = iter(range(16))  # fewer than a fresh start takes
    monkeypatch.setattr(training, "_update", until_interrupted)
    assert_same(fit("gat", ten_days, "15min", checkpoint=tmp_path / "at", **options), whole)
    with pytest.raises(InputError, match=r"no checkpoint .* differs in its data"):
        fit("gat", ten_days + 1, "15min", checkpoint=tmp_path / "at", **options)


def test_a_checkpoint_of_another_release_is_refused(ten_days, tmp_path):
    fit("gat", ten_days, "15min", checkpoint=tmp_path / "at", steps=3)
    saved = SavedModel.read(tmp_path / "at")
    saved.settings["origin"]["release of finestep"] = "another"
    saved.write(tmp_path / "at")
    with pytest.raises(InputError, match="differs in its release of finestep"):
        fit("gat", ten_days, "15min", checkpoint=tmp_path / "at", steps=3)


def test_each_phase_and_option_has_its_effect(ten_days):
    def model(**options):
        options |= {"steps": 6, "learning_rate": 3e-4, "early_stop": False} | SMALL
        return fit("gat", ten_days, "15min", recipe="paper", **options)

    assert [len(model(phases=phases).training) for phases in (1, 2, 3)] == [1, 2, 3]
    variants = [{}, {"phases": 1}, {"feature_matching": False}, {"learned_weights": False}]
    variants += [{"judged_at": "fine"}, {"output": "shapes"}]
    weights = {model(**options).state()[1]["out.weight"].tobytes() for options in variants}
    assert len(weights) == len(variants)


def test_a_later_phase_keeps_its_best_check_and_phase_3_must_beat_phase_2(ten_days, monkeypatch):
    def model(scores, **options):
        """With these validation losses, and the weights that each was given for."""
        left, seen = iter(scores), []

        def validate(trainer, phase, scales):
            seen.append(trainer.generator.out.weight.detach().numpy().copy())
            return next(left)

        monkeypatch.setattr(Trainer, "_validate", validate)
        fitted = fit("gat", ten_days, "15min", recipe="paper", steps=10, batch=2, **options)
        return fitted.state()[1]["out.weight"], seen

    phase_1, phase_2 = [3, 2, 1], [5, 6]
    kept, seen = model([*phase_1, *phase_2, 5.5, 7])
    assert_array_equal(kept, seen[3])
    kept, seen = model([*phase_1, *phase_2, 7, 4])
    assert_array_equal(kept, seen[6])
    kept, seen = model([*phase_1, *phase_2, 9, 5.5, 7], early_stop=False)
    assert_array_equal(kept, seen[6])


def test_the_guard_keeps_the_papers_recipe_from_harming_noisy_samples(series):
    truth = series(np.random.default_rng(0).normal(5, 1, 2401), freq="15min")
    samples = truth.iloc[::4]

    def error(method):
        return rmse(upsample(samples, "15min", kind="instant", method=method), truth)

    options = {"recipe": "paper", "reading": "text", "steps": 20, "batch": 4, "phases": 1}
    plain, guarded = (
        fit("gat", samples, "15min", kind="instant", guarded=each, **options)
        for each in (False, True)
    )
    assert error(plain) > 1.01 * error("linear")
    assert error(guarded) < 1.001 * error("linear")


def test_training_does_not_harm_a_device_that_cycles(series):
    rng = np.random.default_rng(0)
    cycles = rng.lognormal(0, 0.25, 1000).repeat(60).cumsum() / 200  # one in 200 minutes
    truth = series((0.05 + 2 * (cycles % 1 < 0.4)).reshape(-1, 15).mean(1), freq="15min")
    hours = downsample(truth, "1h")
    model = fit("gat", hours, "15min", steps=40, batch=8, phases=1)
    model.recipe.generator.trust.fill_(0.5)  # as in a frame whose other columns have earned it

    def error(method):
        return rmse(upsample(hours, "15min", method=method), truth)

    assert error(model) < 1.005 * error("spline")
    model.recipe.settings = replace(model.settings, fade_in_noise=False)
    assert error(model) > 1.05 * error("spline")


def test_training_does_not_harm_the_samples_of_a_device_that_cycles(series):
    rng = np.random.default_rng(1)
    cycles = rng.lognormal(0, 0.15, 1000).repeat(4).cumsum() / 11  # one in 11 quarters
    truth = series(0.05 + 2 * (cycles[:-3] % 1 < 0.45), freq="15min")
    samples = truth.iloc[::4]
    model, untrained = (
        fit("gat", samples, "15min", kind="instant", steps=steps, batch=8, phases=1)
        for steps in (40, 0)
    )
    model.recipe.generator.trust.fill_(0.5)  # as in a frame whose other columns have earned it

    def error(method):
        return rmse(upsample(samples, "15min", kind="instant", method=method), truth)

    assert error(model) < 1.005 * error(untrained)
    model.recipe.settings = replace(model.settings, fade_in_cycles=False)
    assert error(model) > 1.05 * error(untrained)


def test_a_copy_that_is_unlike_the_data_earns_no_trust():
    noise = np.random.default_rng(0).normal(size=5000)
    assert like_coarser_copy(noise.cumsum()) == 1
    assert like_coarser_copy(np.convolve(noise, np.hanning(12))) == 0


def test_the_papers_sizes(ten_days):
    model = fit("gat", ten_days, "15min", preset="paper", steps=1, batch=2)
    assert model.state()[1]["attending.2.block.value.weight"].shape == (128, 128)
    assert np.isfinite(upsample(ten_days.iloc[:50], "15min", method=model)).all()


def test_one_model_learns_from_many_short_series(truth, hours):
    days = pd.DataFrame(hours.to_numpy().reshape(-1, 24).T, hours.index[:24])
    fine = upsample(days, "15min", method=fit("gat", days, "15min", steps=200))
    errors = [
        rmse(each.T, truth.to_numpy().reshape(-1, 96))
        for each in (fine, upsample(days, "15min", method="spline"))
    ]
    assert errors[0] < 0.97 * errors[1]
