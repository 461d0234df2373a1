"""Results that the device could have produced, with default settings. All series are made up."""

import numpy as np
import pandas as pd
import pvlib
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from finestep.resamplers import downsample, upsample
from finestep.resamplers.core import rmse

PLACE = (47.4, 8.1)
each_method = pytest.mark.parametrize("name", ["auto", "realistic"])
each_lookahead = pytest.mark.parametrize("lookahead", [None, 0])


def wander(seed, length, memory):
    values = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=length))
    return values / values.std()


def by_minute(values, start="2025-01-06", tz=None):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq="min", tz=tz), float)


@pytest.fixture(scope="module")
def wallbox_kw():
    """120 days with a session on two evenings in three, from any minute on."""
    rng, power = np.random.default_rng(0), np.zeros(121 * 1440)
    for day in np.flatnonzero(rng.random(120) < 0.67):
        start = day * 1440 + rng.integers(960, 1260)
        power[start : start + rng.integers(30, 260)] = 11
    return by_minute(power[: 120 * 1440])


@pytest.fixture(scope="module")
def clear_w_m2():
    stamps = pd.date_range("2025-03-01", "2025-08-01", freq="5min", tz="Europe/Zurich")[:-1]
    place = pvlib.location.Location(*PLACE)
    middles = stamps + pd.Timedelta("150s")
    return place.get_clearsky(middles, "simplified_solis")["ghi"].set_axis(stamps)


def under_clouds(clear, seed):
    """Spells of clear, broken and overcast sky, with some brightening at the clouds' edges."""
    weather, passing = wander(seed, len(clear), 0.997), wander(seed + 100, len(clear), 0.8)
    return clear * (0.66 + 0.38 * np.tanh(2 * weather + 1.2 * passing))


@each_method
@each_lookahead
def test_a_short_charge_is_never_above_its_rating(series, name, lookahead):
    fine = upsample(series([0, 11, 11, 11, 0]), "15min", method=name, lookahead=lookahead)
    assert fine.max() <= 11


@each_method
@each_lookahead
@pytest.mark.parametrize("to", ["15min", "1min"])
def test_a_wallbox_keeps_to_its_rating_once_that_was_seen(wallbox_kw, name, lookahead, to):
    hours = downsample(wallbox_kw, "1h")
    fine = upsample(hours, to, method=name, lookahead=lookahead)
    assert fine[hours.idxmax() :].max() <= 1.03 * 11


def test_a_wallbox_s_draw_is_on_or_off(wallbox_kw):
    hours = downsample(wallbox_kw, "1h")
    minutes = upsample(hours, "1min", method="realistic").to_numpy().reshape(-1, 60)
    of_part_hours = minutes[hours.between(0.5, 10.5)]
    assert (np.minimum(of_part_hours, 11 - of_part_hours) < 0.33).mean() > 0.8


@each_method
@each_lookahead
@pytest.mark.parametrize("to", ["15min", "1min"])
def test_clipped_pv_keeps_to_its_inverter(clear_w_m2, name, lookahead, to):
    hours = downsample(under_clouds(clear_w_m2, 0)["2025-04":].clip(upper=600), "1h")
    fine = upsample(hours, to, method=name, lookahead=lookahead)
    assert fine[hours.idxmax() :].max() <= 1.03 * 600


@each_method
def test_an_on_off_heat_pump_keeps_to_its_rating(name):
    minutes = np.arange(30 * 1440)
    duty = 0.5 + 0.15 * wander(1, len(minutes), 0.999)
    hours = downsample(by_minute(3.0 * (minutes / 170 % 1 < duty)), "1h")
    assert upsample(hours, "15min", method=name).max() <= 1.03 * 3


@each_method
def test_a_turbine_keeps_to_its_rating(name):
    length = 60 * 1440
    speed = 7.5 * np.exp(0.4 * wander(2, length, 0.999) + 0.08 * wander(3, length, 0.9))
    ripple = 1 + 0.004 * wander(4, length, 0.9)
    hours = downsample(by_minute(2000 * ((speed / 12) ** 3).clip(max=1) * ripple), "1h")
    assert upsample(hours, "10min", method=name).max() <= 1.03 * 2000


@each_method
def test_shifts_stay_between_base_and_full_work_after_a_day(name):
    minute = np.arange(21 * 1440)
    working = (minute % 1440 >= 390) & (minute % 1440 < 1335) & (minute // 1440 % 7 < 5)
    hours = downsample(by_minute(np.where(working, 500, 80)), "1h")
    fine = upsample(hours, "15min", method=name, lookahead=0)
    assert fine.iloc[96:].between(80 - 1e-9, 500 + 1e-9).all()


def test_irradiance_nears_its_soft_limit_and_does_not_pile_up_there(clear_w_m2):
    truth = under_clouds(clear_w_m2, 1)["2025-07"]
    minutes = upsample(downsample(truth, "1h"), "1min", method="realistic")
    assert 0.95 * truth.max() < minutes.max() < 1.35 * truth.max()
    assert (minutes > 0.995 * minutes.max()).sum() < 10
    seconds = upsample(minutes.iloc[: 5 * 1440], "1s", method="realistic")
    assert seconds.max() < 1.2 * minutes.max()


@pytest.mark.parametrize("seed", range(3))
def test_a_house_keeps_its_base_load(seed):
    rng, length = np.random.default_rng(seed), 28 * 1440
    awake = np.arange(length) % 1440 > 400
    appliances = np.convolve(rng.random(length) < 0.008 * awake, np.ones(12), "same") * 1.8
    fridge = 0.06 * (np.arange(length) % 47 < 15)
    hours = downsample(by_minute(0.1 + fridge + appliances), "1h")
    assert upsample(hours, "1min", method="realistic").min() > 0.05


@each_method
def test_a_day_s_pv_gets_the_shape_of_the_clear_sky(clear_w_m2, name):
    truth = downsample(under_clouds(clear_w_m2, 2), "1h")
    days = downsample(truth, "1D")
    fine = upsample(days, "1h", method=name, location=PLACE)
    clear = downsample(clear_w_m2, "1h")
    assert_allclose(downsample(fine, "1D"), days)
    assert (fine[clear == 0] < 0.01 * truth.max()).all()  # also after the clocks have changed
    assert (fine.at_time("12:00") > 0).all()
    scaled = clear * (days / downsample(clear, "1D")).reindex(clear.index, method="ffill")
    assert rmse(fine, truth) < (1.02 if name == "auto" else 1.6) * rmse(scaled, truth)


@pytest.mark.parametrize("step", ["4h", "6h", "12h", "1D", "7D"])
def test_a_good_guide_gives_its_shape_at_any_step(clear_w_m2, step):
    guide = downsample(under_clouds(clear_w_m2, 3).tz_convert("UTC"), "1h")
    truth = guide * (0.02 + 0.001 * wander(5, len(guide), 0.9))
    coarse = downsample(truth, step)
    guided, alone = (
        upsample(coarse, "1h", guides=each).reindex_like(truth) for each in (guide, None)
    )
    assert rmse(guided, truth) < 0.5 * rmse(alone, truth)


@pytest.mark.parametrize("step", ["4h", "6h", "12h", "1D", "7D"])
def test_an_unrelated_guide_does_no_harm_at_any_step(clear_w_m2, step):
    guide = downsample(under_clouds(clear_w_m2, 4).tz_convert("UTC"), "1h")
    truth = pd.Series(5 + wander(6, len(guide), 0.97), guide.index)
    coarse = downsample(truth, step)
    guided, alone = (
        upsample(coarse, "1h", guides=each).reindex_like(truth) for each in (guide, None)
    )
    assert rmse(guided, truth) < 1.03 * rmse(alone, truth)


def detail_of_sum(hours, **options):
    drawn = upsample(hours, "15min", method="realistic", **options)
    return (drawn - upsample(hours, "15min", lookahead=options.get("lookahead"))).sum(axis=1).std()


@each_lookahead
def test_copies_of_one_plant_share_their_clouds(clear_w_m2, lookahead):
    plant = downsample(under_clouds(clear_w_m2, 5)["2025-06":], "1h")
    plants = pd.DataFrame({f"roof {n}": plant * (1 + n / 19) for n in range(20)})
    as_one = detail_of_sum(plants, groups="all", lookahead=lookahead)
    assert detail_of_sum(plants, lookahead=lookahead) == pytest.approx(as_one, rel=0.15)
    assert detail_of_sum(plants, groups=False, lookahead=lookahead) < 0.35 * as_one


def test_two_regions_share_within_and_not_between(clear_w_m2):
    skies = [downsample(under_clouds(clear_w_m2, seed), "1h") for seed in (6, 7)]
    plants = pd.DataFrame({n: skies[n // 3] * (-1) ** n * (n + 1) for n in range(6)})
    together = (upsample(plants, "15min", method="realistic") - upsample(plants, "15min")).corr()
    assert together.loc[0, 2] > 0.9
    assert together.loc[0, 1] < -0.9  # one that counts generation as negative
    assert abs(together.loc[0, 4]) < 0.15


def test_unrelated_houses_share_nothing(house):
    houses = pd.DataFrame({n: downsample(house(n), "1h") for n in range(40)})
    assert detail_of_sum(houses) == pytest.approx(detail_of_sum(houses, groups=False), rel=0.15)


def test_frames_with_the_same_names_draw_apart(house):
    def detail(seed):
        power = downsample(house(seed), "1h")
        frame = pd.DataFrame({"p": power, "q": 0.3 * power})
        return (upsample(frame, "15min", method="realistic") - upsample(frame, "15min"))["p"]

    assert abs(detail(0).corr(detail(1))) < 0.1


def test_sharing_reads_nothing_past_the_look_ahead(clear_w_m2):
    plant = downsample(under_clouds(clear_w_m2, 8)["2025-06":], "1h")
    plants = pd.DataFrame({"a": plant, "b": 2 * plant + np.roll(plant, 24)})
    changed = plants.copy()
    changed.iloc[1000:, 1] = 7
    one, other = (upsample(f, "15min", method="realistic", lookahead=0) for f in (plants, changed))
    assert_allclose(one.iloc[:4000], other.iloc[:4000], atol=1e-9)
