"""What `auto`, `realistic`, guides and calibration add. All series here are made up."""

import numpy as np
import pandas as pd
import pvlib
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from finestep.resamplers import InputError, downsample, draws, fit, load, quantiles, upsample
from finestep.resamplers.core.scores import peak_bias, ramp_distance, rmse
from finestep.resamplers.upsamplers.shipped import WEIGHTS_PATH, Auto, network

QUARTERS = np.arange(28 * 96)
PLACE = (48.0, 9.0)


def noise(seed, memory=0.9):
    values = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=len(QUARTERS)))
    return values / values.std()


def sunshine(seed):
    return np.sin((QUARTERS / 48 - 0.5) * np.pi).clip(0) * (0.6 + 0.2 * noise(seed)).clip(0.1, 1)


def error(truth, **options):
    return rmse(upsample(downsample(truth, "1h"), "15min", **options), truth)


SIGNALS = {
    "wave": 5 + np.sin(QUARTERS * np.pi / 48),
    "two waves": 5 + np.sin(QUARTERS * np.pi / 48) + 0.4 * np.sin(QUARTERS * np.pi / 19),
    "walk": 50 + noise(0, 0.999),
    "white": 9 + noise(1, 0),
    "sun": sunshine(2),
}


def test_the_weights_are_small():
    assert WEIGHTS_PATH.stat().st_size < 5e6


@pytest.mark.parametrize("name", SIGNALS)
def test_auto_does_not_lose_to_the_spline(series, name):
    truth = series(SIGNALS[name], freq="15min")
    assert error(truth) < 1.03 * error(truth, method="spline")


def test_auto_uses_earlier_days_when_it_cannot_see_ahead(series):
    truth = series(SIGNALS["two waves"] + 0.01 * noise(0), freq="15min")
    assert error(truth, lookahead=0) < 0.5 * error(truth, method="hold")


def test_generation_may_be_negative(series):
    hours = downsample(series(sunshine(0), freq="15min"), "1h")
    assert_allclose(upsample(-hours, "15min"), -upsample(hours, "15min"), atol=1e-6)


def test_draws_have_the_peaks_and_ramps_that_smooth_methods_miss(house):
    truth = house(0)
    hours, days = downsample(truth, "1h"), truth.index.dayofyear
    smooth, drawn = upsample(hours, "15min"), upsample(hours, "15min", method="realistic")
    assert abs(peak_bias(drawn, truth, days)) < 0.7 * abs(peak_bias(smooth, truth, days))
    assert ramp_distance(drawn, truth) < 0.7 * ramp_distance(smooth, truth)


def test_draws_stay_smooth_on_a_smooth_series(series):
    assert error(series(SIGNALS["wave"], freq="15min"), method="realistic") < 0.005


@pytest.mark.parametrize("to", ["15min", "5min"])
def test_draws_show_no_seam_between_hours(series, to):
    hours = downsample(series(20 + noise(3), freq="15min"), "1h")
    steps = np.abs(np.diff(draws(hours, to, 10)))
    factor = steps.shape[1] // len(hours) + 1
    assert steps[:, factor - 1 :: factor].mean() / steps.mean() == pytest.approx(1, abs=0.25)


def detail(frame, **options):
    return upsample(frame, "15min", method="realistic", **options) - upsample(frame, "15min")


def test_houses_draw_apart_in_a_frame_and_in_a_loop(house):
    hours = downsample(house(0), "1h")
    other = downsample(house(1), "1h")
    assert abs(detail(pd.DataFrame({"a": hours, "b": other})).corr().a.b) < 0.15
    twins = upsample(
        pd.DataFrame({"a": hours, "b": hours}), "15min", method="realistic", groups=False
    )
    assert abs(twins.sub(upsample(hours, "15min"), axis=0).corr().a.b) < 0.15
    alike = [hours * np.random.default_rng(seed).uniform(0.9, 1.1, len(hours)) for seed in (1, 2)]
    assert abs(detail(alike[0]).corr(detail(alike[1]))) < 0.15
    assert abs(detail(hours).corr(detail(hours, seed=1))) < 0.15


@pytest.mark.parametrize(
    "groups", [[["p", "q"]], ["p", "q"], {"p": 1, "q": 1}, {"home": ["p", "q"]}, "all"]
)
@pytest.mark.parametrize("ratio", [0.3, -0.3])
def test_a_group_keeps_a_constant_power_factor(house, groups, ratio):
    hours = downsample(house(0, 7), "1h")
    fine = upsample(
        pd.DataFrame({"p": hours, "q": ratio * hours}), "15min", method="realistic", groups=groups
    )
    assert_allclose(fine.q, ratio * fine.p, atol=1e-5)


def test_a_group_may_come_one_by_one(house):
    hours, options = downsample(house(0, 7), "1h"), {"method": "realistic", "groups": [["p", "q"]]}
    p, q = (upsample(hours.rename(name), "15min", **options) for name in "pq")
    assert_allclose(p, q)


def test_draws_and_bands(house):
    hours = downsample(house(0, 7), "1h")
    first, second = draws(hours, "15min", 2, seed=4, bounds=(0, 2))
    assert first.equals(upsample(hours, "15min", method="realistic", seed=4, bounds=(0, 2)))
    assert not first.equals(second)
    assert second.max() <= 2
    bands = quantiles(hours, "15min", (0.05, 0.95), n=40)
    assert 0.75 < house(0, 7).between(bands[0.05] - 0.02, bands[0.95] + 0.02).mean() <= 1


@pytest.mark.parametrize("lookahead", [None, 0])
@pytest.mark.parametrize(("slope", "offset"), [(3, 0), (-2, 5)])
def test_a_good_guide_lends_its_detail(series, lookahead, slope, offset):
    guide = series(sunshine(0), freq="15min")
    truth = offset + slope * guide
    assert error(truth, guides=guide, lookahead=lookahead) < 0.12 * error(truth)


@pytest.mark.parametrize(
    "guide", [sunshine(5), noise(6), 0 * QUARTERS, np.where(QUARTERS % 9, noise(7), np.nan)]
)
def test_a_poor_guide_does_no_harm(series, guide):
    truth = series(sunshine(0), freq="15min")
    assert error(truth, guides=series(guide, freq="15min")) < 1.02 * error(truth)


def test_several_guides_are_mixed(series):
    parts = {"a": noise(1), "b": 1000 * noise(2), "unrelated": noise(3)}
    guides = pd.concat({name: series(part, freq="15min") for name, part in parts.items()}, axis=1)
    truth = 10 + guides.a + guides.b / 1000
    assert error(truth, guides=guides) < 0.2 * error(truth)


def test_a_guide_is_not_read_past_the_lookahead(series):
    guide = series(sunshine(0), freq="15min")
    hours = downsample(guide + 0.02 * noise(1), "1h")
    first, second = (
        upsample(hours, "15min", guides=each, lookahead=1).iloc[:1004]
        for each in (guide, guide.where(QUARTERS < 1008, 7))
    )
    assert_allclose(first, second, atol=1e-12)


@pytest.fixture(scope="module")
def sky():
    minutes = pd.date_range("2024-04-01", periods=14 * 1440, freq="min", tz="Europe/Berlin")
    place = pvlib.location.Location(*PLACE)
    sun = place.get_solarposition(minutes + pd.Timedelta("30s")).set_axis(minutes)
    clear = place.get_clearsky(minutes, "simplified_solis", solar_position=sun)
    height = np.cos(np.radians(sun.apparent_zenith)).clip(0)
    dni = clear.dni * np.repeat((0.6 + 0.25 * noise(0)).clip(0, 1), 15)[: len(minutes)]
    frame = pd.DataFrame(
        {"ghi": clear.dhi + dni * height, "dhi": clear.dhi, "dni": dni, "height": height}
    )
    return downsample(frame.where(height > 0, 0), "15min")


@pytest.mark.parametrize("method", ["auto", "realistic"])
def test_nothing_shines_while_the_sun_is_down(sky, method):
    hours = downsample(sky.drop(columns="height"), "1h")
    fine = upsample(hours, "15min", method=method, location=PLACE, lookahead=0)
    dark = sky.height.rolling(3, center=True).max() == 0
    assert not fine[dark].to_numpy().any()
    assert_allclose(downsample(fine, "1h"), hours, rtol=1e-9)
    assert (fine.ghi - fine.dhi - fine.dni * sky.height).abs().mean() < 0.01 * fine.ghi.mean()


def test_the_clear_sky_helps_where_the_future_is_unknown(sky):
    assert error(sky.ghi, location=PLACE, lookahead=0) < error(sky.ghi, lookahead=0)


@pytest.mark.parametrize("lookahead", [None, 0])
def test_calibration_learns_a_habit(series, tmp_path, lookahead):
    truth = series(3 + 0.3 * noise(0) + (QUARTERS % 96 == 29), freq="15min")
    model = fit("auto", downsample(truth, "1h"), "15min", fine=truth.iloc[: 14 * 96])
    model.save(tmp_path / "site.safetensors")
    later = truth.iloc[14 * 96 :]
    assert error(later, method=tmp_path / "site.safetensors", lookahead=lookahead) < 0.9 * error(
        later, lookahead=lookahead
    )
    with pytest.raises(InputError, match="fitted for intervals of 1h in 4 parts"):
        upsample(downsample(truth, "1h"), "5min", method=model)


def test_calibration_learns_the_roughness(series, tmp_path):
    knots = 9 + np.random.default_rng(0).normal(size=len(QUARTERS) // 4)
    truth = upsample(series(knots), "15min", method="spline")  # rough by the hour, smooth within
    hours = downsample(truth, "1h")
    fit("realistic", hours, "15min", fine=truth.iloc[: 14 * 96]).save(tmp_path / "site")
    before, after = (
        ramp_distance(upsample(hours, "15min", method=m), truth)
        for m in ("realistic", load(tmp_path / "site"))
    )
    assert after < 0.3 * before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda fine: fine * 1000, "does not agree"),
        (lambda fine: fine.shift(1, "h"), "does not agree"),
        (lambda fine: fine.shift(99, "D"), "shares no stamp"),
        (lambda fine: fine.iloc[:40], "covers 10 whole intervals"),
        (lambda fine: None, "needs no training"),
    ],
)
def test_fine_data_that_does_not_fit(house, change, message):
    with pytest.raises(InputError, match=message):
        fit("auto", downsample(house(0), "1h"), "15min", fine=change(house(0)))


def test_folding_the_constant_features_changes_no_output():
    features = np.random.default_rng(0).normal(size=(98, 2000)).astype(np.float32)
    features[::4] = features[::4, :1]
    weights = Auto().weights
    folded, fewer = network.without_constants(weights, features)
    assert len(fewer) == 98 - 25 + 1
    for name in ("guess", "draw"):
        plain = network.gated(weights, name, features)
        assert_allclose(network.gated(folded, name, fewer), plain, atol=1e-5 * np.abs(plain).max())


def test_networks_of_other_widths_load_only_if_their_layers_fit_together():
    narrower = dict(Auto().weights)
    for name in ("guess.first.weight", "guess.first.bias"):
        narrower[name] = narrower[name][:100]
    with pytest.raises(ValueError, match="do not fit"):
        Auto(narrower)
    narrower["guess.second.weight"] = narrower["guess.second.weight"][:, :100]
    assert Auto(narrower).weights is narrower


@pytest.mark.parametrize(
    "options",
    [
        {"kind": {"a": "mean", "b": "instant", "c": "angle"}},
        {"label": {"b": "end"}, "location": PLACE},
        {"kind": {"b": "cumulative"}, "lookahead": 1},
    ],
)
def test_draws_share_their_best_guess_and_equal_single_calls(series, options):
    rising = series(SIGNALS["sun"][:200].cumsum(), tz="UTC")
    equal_columns = pd.DataFrame(dict.fromkeys("abc", rising))
    for number, ours in enumerate(draws(equal_columns, "15min", 2, **options)):
        alone = upsample(equal_columns, "15min", method="realistic", seed=number << 32, **options)
        pd.testing.assert_frame_equal(ours, alone, check_exact=True)


def test_the_limits_of_many_series_are_those_of_each_alone(series):
    hours = downsample(series(SIGNALS["sun"], freq="15min"), "1h")
    many = pd.DataFrame({number: hours.shift(number).fillna(0) + number for number in range(60)})
    together = upsample(many[:200], "15min", lookahead=0)
    for number in (0, 59):
        alone = upsample(many[number][:200], "15min", lookahead=0)
        assert_allclose(together[number], alone, atol=1e-5)
