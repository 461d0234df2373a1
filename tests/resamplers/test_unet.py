"""`unet` on signals whose fine values are known from a formula. `test_contract` has the rest."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import InputError, downsample, fit, load, upsample
from finestep.resamplers.core.scores import dtw, mae, rmse
from finestep.resamplers.core.task import Task
from finestep.resamplers.learning.attention import DualAttention
from finestep.resamplers.learning.muon import _orthogonalised
from finestep.resamplers.learning.windows import over_windows
from finestep.resamplers.upsamplers.unet import ridge
from finestep.resamplers.upsamplers.unet.settings import ARCHITECTURES
from finestep.resamplers.upsamplers.unet.training import held_then_lowered

SMALL = {"window": 8, "width": 8, "layers": 1}
FAST = {"to": "1us", "kind": "instant"}


def device(periods, size):
    """Microseconds of two channels with a third harmonic, which 5 samples a period cannot show."""
    angle = 2 * np.pi * np.arange(180 * periods + 1) / 180
    channels = {"v": np.sin(angle) + np.sin(3 * angle) / 2, "i": np.cos(angle).clip(0)}
    return size * pd.DataFrame(channels, pd.date_range("2025", periods=len(angle), freq="us"))


def drive(seed, count=1500):
    """Seconds of two inputs, and of their product, a difference and a level that nothing tells."""
    rng = np.random.default_rng(seed)
    a, b = (np.convolve(rng.normal(size=count), np.hanning(9) / 2, "same") for _ in range(2))
    frame = pd.DataFrame({"a": a, "b": b}, pd.date_range("2025", periods=count, freq="s"))
    return frame.assign(product=a * b, rise=np.diff(a, prepend=a[0]), other=rng.normal(size=count))


@pytest.fixture(scope="module")
def quarters(house):
    return house(0, days=10).rename("load")


@pytest.fixture(scope="module")
def restorer():
    fine = device(60, 1)
    return fit("unet", fine.iloc[::36], fine=fine, steps=150, learning_rate=0.02, **FAST, **SMALL)


@pytest.fixture(scope="module")
def synthesiser():
    known = drive(0)
    options = SMALL | {"width": 16, "batch": 32, "learning_rate": 0.02}
    return fit("unet", known[["a", "b"]], "1s", fine=known, steps=250, **options)


def test_it_learns_a_habit_that_no_regression_on_the_changes_can(series):
    # The larger the step into an hour, up or down, the more of its energy comes early.
    levels = 10 + np.random.default_rng(0).normal(size=3000)
    early = np.abs(np.diff(levels, prepend=10))[:, None] - 1.13
    fine = series((levels[:, None] + early * [1, 1, -1, -1]).ravel(), freq="15min")
    hours = downsample(fine, "1h")

    def error(method, **options):
        model = fit(method, hours[:2000], "15min", fine=fine[:8000], **options)
        return rmse(upsample(hours[2000:], "15min", method=model), fine[8000:])

    assert error("unet", steps=150, learning_rate=0.02, **SMALL) < 0.75 * error("auto")


def test_untrained_it_is_auto_and_with_nothing_to_learn_it_stays_close(house, quarters):
    hours, later = downsample(quarters, "1h"), house(1)
    auto = upsample(coarse := downsample(later, "1h"), "15min")
    untrained, trained = (fit("unet", hours, "15min", fine=quarters, steps=n) for n in (0, 40))
    assert_allclose(upsample(coarse, "15min", method=untrained), auto, atol=1e-12)
    assert rmse(upsample(coarse, "15min", method=trained), later) < 1.02 * rmse(auto, later)


def test_microseconds_by_36_in_another_unit_and_order(restorer):
    truth = device(20, 400)[["i", "v"]]
    ours, spline = (upsample(truth.iloc[::36], method=m, **FAST) for m in (restorer, "spline"))
    assert_array_equal(ours.index, truth.index)
    assert list(ours) == ["i", "v"]
    assert_array_equal(ours.iloc[::36], truth.iloc[::36])
    assert mae(ours, truth) < 0.2 * mae(spline, truth)


def test_a_gap_in_one_channel_stays_in_that_channel(restorer):
    coarse = device(20, 1).iloc[::36].copy()
    coarse.iloc[50, 0] = np.nan
    missing = upsample(coarse, method=restorer, **FAST).isna()
    assert_array_equal(np.flatnonzero(missing.v), np.arange(49 * 36 + 1, 51 * 36))
    assert not missing.i.any()


def test_windows_fade_into_each_other():
    def run(windows):  # each window has an opinion of its own, 0 or 1
        return np.broadcast_to(np.nanmax(windows, 1)[:, None, None] // 16 % 2, (*windows.shape, 1))

    task = Task(np.arange(320.0)[None], 1, 1.0, range(320))
    faded = over_windows(task, 32, run, blend=True).ravel()
    assert np.ptp(faded) > 0.99
    assert np.abs(np.diff(faded)).max() < np.pi / 2 / 16
    same = over_windows(task, 32, lambda windows: windows[..., None], blend=True)
    assert_allclose(same.ravel(), np.arange(320))


def test_a_long_series_has_no_seams(synthesiser):
    truth = drive(1, 20_000)
    made = upsample(truth[["a", "b"]], "1s", method=synthesiser)
    jumps = (made - truth)["product"].diff().abs()
    by_place_in_window = jumps.groupby(np.arange(len(jumps)) % SMALL["window"]).mean()
    assert by_place_in_window.max() < 1.15 * by_place_in_window.min()


def test_synthesis_learns_what_the_inputs_tell_and_no_more(synthesiser):
    truth = drive(1)
    made = upsample(truth[["b", "a"]], "1s", method=synthesiser)
    assert list(made) == ["product", "rise", "other"]
    errors = (made - truth[made.columns]).std() / truth.std()
    assert errors["product"] < 0.35  # where any linear regression has 1
    assert errors["rise"] < 0.01
    assert errors["other"] < 1.02


def test_synthesis_keeps_bounds_gaps_and_the_lookahead(synthesiser):
    given = drive(1, 100)[["a", "b"]]
    given.iloc[20, 1] = np.nan
    options = {"method": synthesiser, "lookahead": 2, "bounds": {"product": (0, 0.5)}}
    made = upsample(given, "1s", **options)
    assert_array_equal(np.flatnonzero(made.isna().any(axis=1)), [20])
    assert (made["product"].min(), made["product"].max()) == (0, 0.5)
    given.iloc[60:] = 99.0
    assert_allclose(upsample(given, "1s", **options).iloc[:58], made.iloc[:58], atol=1e-6)


def test_it_upsamples_and_synthesises_at_once(quarters, tmp_path):
    fine = pd.DataFrame({"load": quarters, "heat": 5 - 2 * quarters})
    hours = downsample(quarters, "1h")
    fit("unet", hours, "15min", fine=fine, steps=3, **SMALL).save(tmp_path / "both")
    made = downsample(upsample(hours, "15min", method=load(tmp_path / "both")), "1h")
    assert_allclose(made.load, hours, rtol=1e-9)
    assert rmse(made.heat, 5 - 2 * hours) < 0.3 * (2 * hours).std()


def test_columns_of_two_levels_keep_their_names(tmp_path):
    known = pd.concat({"car": drive(0, 100)}, axis=1)
    fit("unet", known.iloc[:, :2], "1s", fine=known, steps=0).save(tmp_path / "car")
    assert list(upsample(known.iloc[:, :2], "1s", method=tmp_path / "car")) == list(known)[2:]


def test_a_saved_model_gives_the_same_numbers(restorer, tmp_path):
    coarse = device(5, 1).iloc[::36]
    restorer.save(path := tmp_path / "device.safetensors")
    assert_array_equal(*(upsample(coarse, method=m, **FAST) for m in (restorer, path)))


@pytest.mark.parametrize("literal", [False, True])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_network_trains(architecture, literal):
    fine = device(12, 1).iloc[::6]
    options = SMALL | {"architecture": architecture, "literal": literal, "split": "windows"}
    model = fit("unet", fine.iloc[::6], "6us", kind="instant", fine=fine, steps=6, **options)
    losses = model.predictors["own"].curves.curves["training"]
    assert losses[-1] < losses[0]


def test_a_seed_repeats_and_leaves_torch_alone():
    known, before = drive(0, 200), torch.get_rng_state()
    first, again, other = (
        fit("unet", known[["a"]], "1s", fine=known[["b"]], steps=2, seed=seed, **SMALL).state()[1]
        for seed in (0, 0, 1)
    )
    assert all(np.array_equal(first[key], again[key]) for key in first)
    assert not all(np.array_equal(first[key], other[key]) for key in first)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda fine: fine.shift(1, "365D"), "shares no stamp with the data"),
        (lambda fine: fine * 1000, "It is 1000 times the data. Check their unit"),
        (lambda fine: fine / 4, r"It is 0\.25 times the data"),
        (lambda fine: fine.shift(1, "h"), "Its stamps are 1h later. Check their clock"),
        (lambda fine: fine.shift(-1, "15min"), "Its stamps are 15min earlier"),
        (lambda fine: fine.iloc[:40], "covers 10 intervals, and 'unet' needs 20"),
        (lambda fine: downsample(fine, "30min"), "must be as fine as 15min"),
        (lambda fine: None, "learns from measured fine values"),
    ],
)
def test_fine_data_that_does_not_fit_is_explained(quarters, spoil, message):
    with pytest.raises(InputError, match=message):
        fit("unet", downsample(quarters, "1h"), "15min", fine=spoil(quarters), steps=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 3}, "epochs"),
        ({"preset": "huge"}, "preset"),
        ({"architecture": "lstm"}, "unetr"),
        ({"window": 10}, "a window that 4 divides"),
        ({"noise": -1}, "noise must be a number of at least 0"),
        ({"literal": "no"}, "literal"),
        ({"joint": "yes"}, "Give True, False"),
        ({"synthesise": "heat"}, "`synthesise` names 'heat'"),
    ],
)
def test_a_bad_option_is_named(quarters, options, message):
    with pytest.raises(InputError, match=message):
        fit("unet", downsample(quarters, "1h"), "15min", fine=quarters, steps=0, **options)


def test_a_model_refuses_another_factor_and_other_channels(restorer, quarters):
    coarse = device(5, 1).iloc[::36]
    with pytest.raises(InputError, match=r"fitted for samples of 36us in 36 parts.* in 6 parts"):
        upsample(coarse, "6us", kind="instant", method=restorer)
    for wrong in (coarse[["v"]], coarse.rename(columns={"i": "x"}), coarse.assign(x=1.0)):
        with pytest.raises(InputError, match="channels 'v', 'i', and is given other columns"):
            upsample(wrong, method=restorer, **FAST)

    fine = pd.DataFrame({"house": quarters, "shop": 2 * quarters})
    hours = downsample(fine, "1h")
    model = fit("unet", hours, "15min", fine=fine, steps=0)
    with pytest.raises(InputError, match=r"1h in 4 parts, and is asked for .* in 6 parts"):
        upsample(hours, "10min", method=model)
    with pytest.raises(InputError, match="is given other columns: 'barn'"):
        upsample(hours.house.rename("barn"), "15min", method=model)


def test_dual_attention_is_the_papers_equations():
    torch.manual_seed(0)
    block, tokens = DualAttention(6, 6, length=10), torch.randn(1, 10, 6)
    query, key, value = block.project(tokens)[0].split(6, -1)
    # Equations 3, 4, 7 and 9, with both products scaled so that the softmax does not saturate.
    by_time = (query @ key.T / 6**0.5).softmax(1) @ value
    by_channel = block.over_time(tokens[0].T).T @ (query.T @ key / 10).softmax(0)
    torch.testing.assert_close(block(tokens)[0], torch.cat([by_time, by_channel], 1))


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_steps_along_the_singular_vectors(shape):
    matrix = np.random.default_rng(0).normal(size=shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    inner = left.T @ _orthogonalised(torch.tensor(matrix)[None])[0].numpy() @ right.T
    assert_allclose(inner, np.diag(inner.diagonal()), atol=1e-9)
    assert_allclose(inner.diagonal(), 1, atol=0.35)


def test_ridge_finds_a_linear_rule_on_a_large_level():
    values = 1e6 + np.random.default_rng(0).normal(size=(2, 400))
    wanted = 3 * np.roll(values[0], 3) - np.roll(values[1], -2)
    wanted[:3] = wanted[-2:] = np.nan
    weights = ridge.fit_ridge(values, wanted[None, :, None])
    made = ridge.predict_ridge(weights, Task(values, 1, 1.0, range(400))).ravel()
    assert_allclose(made[3:-2], wanted[3:-2], rtol=0, atol=1e-4)


def test_dtw_is_the_textbook_recursion():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 30))
    least = np.full((31, 31), np.inf)
    least[0, 0] = 0
    for i, j in np.ndindex(30, 30):
        before = min(least[i, j], least[i, j + 1], least[i + 1, j])
        least[i + 1, j + 1] = abs(ours[i] - theirs[j]) + before
    assert dtw(ours, theirs) == pytest.approx(least[-1, -1] / 30)
    assert dtw([0, 1, 0, 0], [0, 0, 1, 0]) == 0


def test_the_papers_rate_holds_for_150_of_200_epochs_and_then_falls_to_zero():
    assert [held_then_lowered(epoch, 200) for epoch in (0, 150, 175, 200)] == [1, 1, 0.5, 0]
