"""Forecasts know the past alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.resamplers import InputError
from finestep.scenarios.case import rural_case
from finestep.scenarios.choices import Choices
from finestep.scenarios.comparison import run_method
from finestep.scenarios.forecasts import day_ahead, issue_forecasts
from finestep.scenarios.runs import Run
from finestep.scenarios.upsampling import coarse_profiles, upsampled_forecasts
from finestep.scenarios.user_code import UserCode


@pytest.fixture(scope="module")
def case():
    """Ten days of January, of which the last but one is run."""
    ten_days = rural_case().with_rows(slice(960))
    return replace(ten_days, quarters=range(8 * 96, 9 * 96))


def test_a_day_that_repeats_is_foreseen_exactly():
    index = pd.date_range("2025", periods=24 * 12, freq="h")
    hours = pd.DataFrame({"a": np.sin(index.hour), "b": 1.0 * index.hour}, index)
    past = hours.iloc[:-48].copy()
    past.iloc[200, 0] = np.nan
    assert_allclose(day_ahead(past, index[-48:]), hours.iloc[-48:], atol=1e-12)


def test_what_happens_during_the_run_changes_no_plan(case):
    profiles = case.feeder.profiles.copy()
    profiles.iloc[case.quarters.start :] *= 0.3
    other = replace(case, feeder=replace(case.feeder, profiles=profiles))
    choices = Choices(["auto"], forecast="day-ahead")
    first, second = (run_method(each, "auto", choices) for each in (case, other))
    assert first.filter(regex="^battery").equals(second.filter(regex="^battery"))
    assert not first.real_load_kw.equals(second.real_load_kw)


@pytest.mark.parametrize("method", ["truth", "spline"])
def test_a_share_of_the_error_scales_the_error_of_the_hourly_means(case, method):
    hours = coarse_profiles(case)
    issued = issue_forecasts(hours, None, [8])
    run = Run(method=method, forecast="day-ahead", forecast_error_share=0.25)
    means = upsampled_forecasts(case, run, method, {}, issued)[8].reshape(48, 4, -1).mean(1)
    assert_allclose(means, 0.75 * hours.iloc[-48:] + 0.25 * issued[8], atol=1e-9)


def test_a_forecast_of_the_wrong_length_is_named(case):
    one_day = UserCode.of("short", lambda past, ahead: past.iloc[-24:].to_numpy())
    with pytest.raises(InputError, match=r"forecast gave the shape \(24, 15\), not \(48, 15\)"):
        issue_forecasts(coarse_profiles(case), one_day, [8])
