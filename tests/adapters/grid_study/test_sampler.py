"""What the draws take from the net."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from finestep.adapters.grid_study.sampler import Sampler
from finestep.resamplers import upsample
from finestep.resamplers.api import RepeatedRealistic

QUARTER = pd.Timedelta("15min")
HOURS = pd.date_range("2025", periods=20 * 24, freq="h")


def house(seed, peak=0.8):
    values = np.random.default_rng(seed).lognormal(0, 0.6, len(HOURS))
    return peak * values / values.max()


def drawn(elements, count=4, **profiles):
    """(draws, quarters) by profile. Each element is what differs from a home's P without rating."""
    usual = {"element": "load", "kind": "home", "p_kw": 1.0, "rating_kw": np.nan, "relative": False}
    powers = pd.DataFrame([usual | {"index": n} | own for n, own in enumerate(elements)])
    sampler = Sampler.of(powers, pd.DataFrame(profiles, HOURS), QUARTER)
    years = np.array([sampler.draw(0, number) for number in range(count)])
    assert_allclose(years.reshape(count, len(profiles), -1, 4).mean(3)[0], sampler.coarse, 0, 1e-6)
    return dict(zip(profiles, years.swapaxes(0, 1), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_rating_is_a_ceiling(seed):
    free = drawn([{"profile": "a"}], a=house(seed))["a"]
    rated = drawn([{"profile": "a", "p_kw": 10.0, "rating_kw": 8.2}], a=house(seed))["a"]
    assert 0.8 < rated.max() <= 0.82 + 1e-6 < free.max()
    assert rated.min() >= 0


@pytest.mark.parametrize(
    ("element", "hourly_peak"),
    [
        ({"rating_kw": 0.5}, 0.8),  # the hours pass it already
        ({"rating_kw": 14.0}, 0.8),  # a house connection
        ({"relative": True}, 1.0),  # the hours were scaled to p_mw
        ({"relative": True}, 0.2),
    ],
)
def test_a_size_that_says_nothing_of_the_peak_changes_nothing(element, hourly_peak):
    hours = house(0, hourly_peak)
    free = drawn([{"profile": "a"}], a=hours)["a"]
    assert_array_equal(drawn([{"profile": "a"} | element], a=hours)["a"], free)


def test_a_load_reaches_the_peak_that_its_profile_was_scaled_to():
    years = drawn([{"profile": "a", "relative": True}], a=house(0, 0.7))["a"]
    assert_allclose(years.max(1), 1, atol=1e-6)


def test_a_wallbox_stays_within_the_power_that_its_hours_show():
    hours = np.tile(np.r_[np.zeros(18), 0.4, 1, 1, 0.7, 0, 0], 20)
    assert drawn([{"profile": "a", "kind": "charger"}], 8, a=hours)["a"].max() <= 1 + 1e-6


def test_copies_share_a_draw_and_storage_is_held():
    elements = [{"profile": name} for name in "abc"] + [{"profile": "d", "kind": "storage"}]
    years = drawn(elements, a=house(0), b=(3 * house(0)).round(3), c=house(1), d=house(2) - 0.2)
    assert_allclose(years["b"], 3 * years["a"], atol=2e-3)
    assert abs(np.corrcoef(np.diff(years["a"][0]), np.diff(years["c"][0]))[0, 1]) < 0.2
    assert_allclose(years["d"][0], np.repeat(house(2) - 0.2, 4), atol=1e-6)


def test_q_follows_its_p_as_far_as_the_hours_show():
    elements = [{"profile": "p", "index": 0}, {"profile": "other", "index": 1}]
    elements += [{"profile": q, "index": n, "p_kw": 0.0} for n, q in enumerate(["q", "unrelated"])]
    power_factor = np.random.default_rng(0).uniform(0.3, 0.5, len(HOURS))
    years = drawn(
        elements, p=house(0), other=house(1), q=power_factor * house(0), unrelated=house(2)
    )
    detail = {name: np.diff(each.reshape(-1, 4)).ravel() for name, each in years.items()}
    assert np.corrcoef(detail["p"], detail["q"])[0, 1] > 0.9
    assert abs(np.corrcoef(detail["other"], detail["unrelated"])[0, 1]) < 0.25
    assert detail["unrelated"].std() > 0.5 * detail["other"].std()


def test_the_repeated_model_draws_what_realistic_draws():
    hours, model = pd.DataFrame({"a": house(0), "b": house(1)}, HOURS), RepeatedRealistic()
    for seed in range(3):
        expected = upsample(hours, QUARTER, method="realistic", seed=seed)
        assert upsample(hours, QUARTER, method=model, seed=seed).equals(expected)
