"""What each gap method gives, against pandas and against series whose truth is known."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from finestep.resamplers import InputError, fill_gaps
from finestep.resamplers.core.scores import ramp_distance, rmse
from finestep.resamplers.core.statistics import known_quantile
from finestep.resamplers.gaps.regression.pattern import other_days
from finestep.resamplers.gaps.regression.prior import Prior
from finestep.resamplers.gaps.runs import fading


def error(data, truth, **options):
    return rmse(fill_gaps(data, **options)[data.isna()], truth[data.isna()])


def test_linear_is_the_interpolation_of_pandas(make):
    data = make.holed(make.office(tz="Europe/Berlin"), (0, 3), (30, 1), (230, 40), (476, 4))
    expected = data.interpolate("time", limit_direction="both")
    pd.testing.assert_series_equal(fill_gaps(data, method="linear"), expected, rtol=1e-12)


@pytest.mark.parametrize("start", ["2025-03-20", "2025-10-16"])
def test_previous_day_follows_people_or_the_sun_across_a_clock_change(make, start):
    sun = make.pv(clouds=0, start=start, tz="Europe/Berlin")
    people = pd.Series(2.0 + (sun.index.hour == 8), sun.index)
    for truth in (sun, people):
        data = make.holed(truth, (0, 10), (235, 48))
        assert error(data, truth, method="previous_day") < 1e-9


def test_a_bridge_is_the_conditional_mean_of_its_process():
    times = np.array([0.0, 10, 3])
    covariance = np.exp(-np.abs(times - times[:, None]) / 4)
    expected = np.linalg.solve(covariance[:2, :2], covariance[2, :2])
    np.testing.assert_allclose(fading(np.array([3.0, 7]), 4), expected)


@pytest.mark.parametrize("days", [1, 32, 33, 100])
def test_other_days_fade_with_their_distance(days):
    grids = np.random.default_rng(0).random((2, days, 3))
    apart = np.abs(np.subtract.outer(range(days), range(days)))
    np.testing.assert_allclose(other_days(grids, 20), (apart > 0) * np.exp(-apart / 20) @ grids)


def test_a_known_quantile_is_that_of_numpy():
    values = np.random.default_rng(0).random((9, 9))
    values[np.triu_indices(9, 1)] = np.nan
    np.testing.assert_allclose(known_quantile(values, 0.95), np.nanquantile(values, 0.95, axis=1))


def test_the_prior_holds_without_examples_and_gives_way_to_many():
    prior, true_weights = Prior(np.ones((1, 2)), 100 * np.eye(2)[None]), [3, -2]
    terms = np.random.default_rng(0).standard_normal((2, 1_000_000))
    examples = np.vstack([terms, true_weights @ terms])
    sums = np.stack([np.zeros((3, 3)), examples @ examples.T])[:, None]
    weights = prior.updated(sums, np.array([[0], [terms.shape[1]]]), np.ones(1))
    np.testing.assert_allclose(weights[:, 0], [[1, 1], true_weights], atol=0.01)


@pytest.mark.parametrize("step", ["5min", "1h", "7min"])
def test_auto_knows_the_weekend(make, step):
    truth = make.office(42, step=step)
    data = truth.mask((truth.index >= "2025-04-11 12:00") & (truth.index < "2025-04-14 12:00"))
    assert error(data, truth) < 0.25 * error(data, truth, method="previous_day")


def test_auto_knows_the_week_in_daily_data(make):
    truth = make.office(140, tz="Europe/Berlin").resample("1D").mean()
    assert error(make.holed(truth, (60, 7)), truth) < 0.2 * truth.std()


@pytest.mark.parametrize("dull", [slice(0, 10), slice(15, 24)])
def test_auto_uses_each_side_of_the_gap(make, dull):
    data = make.holed(make.pv(40), (24 * 20 + 10, 5))
    dimmed = data.copy()
    dimmed.iloc[24 * 20 + dull.start : 24 * 20 + dull.stop] *= 0.4
    assert fill_gaps(dimmed).iloc[24 * 20 + 12] < 0.9 * fill_gaps(data).iloc[24 * 20 + 12]


def test_auto_is_no_worse_than_a_line_without_a_daily_pattern(make):
    index = make.index(30, "15min")
    truth = pd.Series(np.random.default_rng(0).standard_normal(len(index)).cumsum(), index)
    data = make.holed(truth, *((start, 8) for start in range(20, 2800, 50)))
    assert error(data, truth) < 1.05 * error(data, truth, method="linear")


@pytest.mark.parametrize("method", ["auto", "realistic"])
@pytest.mark.parametrize("step", ["100ms", "1h", "13h", "1D", "MS"])
@pytest.mark.parametrize("rows", [2, 5, 14, 30])
def test_short_series_are_filled_at_any_step(method, step, rows):
    truth = pd.Series(-np.arange(rows, dtype=float), pd.date_range("2025", periods=rows, freq=step))
    assert error(truth.mask(truth == -(rows // 2)), truth, method=method) <= 1


@pytest.mark.parametrize("method", ["auto", "realistic"])
def test_a_guide_shows_the_clouds(make, method):
    truth = make.pv(30, step="15min")
    data = make.holed(truth, (500, 200), (1500, 300))
    guides = pd.DataFrame({"sky": 200 * truth, "other": make.office(30, step="15min"), "flat": 1})
    alone = error(data, truth, method=method)
    for its_guides in (guides, guides.resample("1h").mean(), guides.resample("5min").ffill()):
        assert error(data, truth, method=method, guides=its_guides) < 0.5 * alone


def test_a_guide_with_the_same_gap_or_no_values_does_no_harm(make):
    data = make.holed(make.pv(30), (200, 50))
    for guides in (2 * data, data, data * np.nan):
        np.testing.assert_allclose(fill_gaps(data, guides=guides), fill_gaps(data), atol=1e-9)


def test_the_columns_of_a_frame_can_guide_each_other(make):
    truth = make.pv(30)
    frame = pd.DataFrame({"a": make.holed(truth, (200, 50)), "b": make.holed(truth, (400, 50))})
    assert rmse(fill_gaps(frame, guides=frame).a, truth) < 0.3 * rmse(fill_gaps(frame).a, truth)


@pytest.mark.parametrize("method", ["auto", "realistic"])
def test_guided_columns_are_filled_as_they_are_alone(make, method):
    pv = make.pv(9)
    guides = pd.DataFrame({"a": make.holed(pv, (50, 20)), "b": make.holed(pv**2, (60, 20))})
    frame = guides.assign(c=make.holed(2 * pv, (55, 10)), d=make.holed(make.office(9), (62, 3)))
    filled = fill_gaps(frame, method=method, guides=guides)
    for column in frame:
        assert filled[column].equals(fill_gaps(frame[column], method=method, guides=guides))


def test_realistic_has_the_texture_that_auto_lacks(make):
    truth = make.office(40, noise=1, step="15min")
    data = make.holed(truth, (500, 300), (2000, 300))
    hidden = truth.where(data.isna())
    drawn, smooth = (fill_gaps(data, method=method) for method in ("realistic", "auto"))
    assert ramp_distance(drawn, hidden) < 0.3 * ramp_distance(smooth, hidden)
    assert drawn[data.isna()].mean() == pytest.approx(hidden.mean(), rel=0.1)


def test_draws_differ_by_seed_and_by_series(make):
    data = make.holed(make.office(40, noise=1), *((start, 9) for start in range(50, 900, 100)))
    drawn = fill_gaps(data, method="realistic")
    assert not fill_gaps(data, method="realistic", seed=1).equals(drawn)
    assert not fill_gaps(data.rename("other"), method="realistic").equals(drawn)
    assert fill_gaps(data, seed=1).equals(fill_gaps(data))


def test_a_clock_change_smaller_than_the_step_is_no_trouble(make):
    truth = make.pv(clouds=0, step="3h", tz="Europe/Berlin")
    assert error(make.holed(truth, (100, 8)), truth) < 1e-6


@pytest.mark.parametrize("days", [7, 40])
def test_days_that_repeat_exactly_are_restored_exactly(make, days):
    truth = make.pv(days, clouds=0)
    assert error(make.holed(truth, (30, 20)), truth) < 1e-9


def test_sparse_readings_are_enough_for_brief_gaps(make):
    truth = pd.Series(np.arange(2881.0), pd.date_range("2025", periods=2881, freq="1min"))
    assert error(truth.where(truth % 15 == 0), truth, method="linear") < 1e-9


def test_auto_refuses_a_series_past_its_limit(make, monkeypatch):
    monkeypatch.setattr("finestep.resamplers.gaps.regression.best_guess.MOST_STEPS", 479)
    with pytest.raises(InputError, match=r"'pv' has 480 steps.*'linear'"):
        fill_gaps(make.holed(make.pv(), (100, 5)))


def test_a_season_is_too_long_a_gap_whatever_is_around_it(make):
    with pytest.raises(InputError, match=r"gap of 1,368 values.*max_gap='1368h'"):
        fill_gaps(make.holed(make.pv(365), (2400, 57 * 24)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "previous_day"}, "'pv' has no other day.*'linear'"),
        ({"method": "wgan"}, "'pv' has too little known data.*'auto'"),
        ({"method": "spline"}, "Unknown method 'spline'.*previous_day"),
        ({"method": "linear", "guides": pd.Series()}, "'linear' cannot use guides"),
        ({"max_gap": "long"}, "'long' is not a step"),
        ({"max_gap": -1}, "max_gap must be"),
        ({"seed": 0.5}, "seed must be"),
    ],
)
def test_bad_input_is_named(make, options, message):
    with pytest.raises(InputError, match=message):
        fill_gaps(make.holed(make.pv(1), (10, 2)), **options)


def test_filling_loads_no_more_than_it_needs():
    script = """
import sys, pandas as pd, finestep.resamplers as r
assert not {"scipy", "torch"} & set(sys.modules)
r.fill_gaps(pd.Series([1, None, 2] * 30, pd.date_range("2025", periods=90, freq="h")))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
