"""A finding names a winner only where the days support it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from finestep.scenarios import finding
from finestep.scenarios.bootstrap import bootstrapped, interval
from finestep.scenarios.case import rural_case
from finestep.scenarios.figures import by_day
from finestep.scenarios.world import simulate

DAYS = 14


@pytest.fixture(scope="module")
def samples():
    """The resamples of made-up runs, from each day's battery error and peak in the study."""
    case = rural_case(days=1)
    run = simulate(case, None)
    day = by_day(run, run, case)

    def of(error_kw, peak_percent=100.0, days=DAYS):
        table = pd.concat([day] * days).set_axis(pd.date_range("2016-04-11", periods=days))
        table["total", "battery_square"] = 96 * np.square(error_kw)
        for copy, percent in (("real", 100.0), ("study", peak_percent)):
            table["total", f"peak_{copy}_transformer_percent"] = percent
            table["top", f"{copy}_transformer_percent"] = percent
            table["top", f"{copy}_vm_max_pu"] = 1 + percent / 2000
        return bootstrapped(table)

    return of


def test_the_interval_is_that_of_scipys_bootstrap(samples):
    errors_kw = np.random.default_rng(0).uniform(1, 5, DAYS)
    theirs = stats.bootstrap(
        [errors_kw], lambda e, axis: np.sqrt(np.mean(e**2, axis)), method="percentile"
    )
    ours = interval(samples(errors_kw)["battery_rmse_kw"])
    assert ours == pytest.approx(tuple(theirs.confidence_interval), rel=0.03)
    assert np.isnan(interval(samples(errors_kw[:2], days=2)["battery_rmse_kw"])).all()


def test_a_lead_on_every_day_wins_and_one_by_luck_does_not(samples):
    errors_kw = np.linspace(1, 5, DAYS)
    runs = {"a": samples(errors_kw), "hold": samples(1.01 * errors_kw)}
    assert finding.control_finding(runs).startswith("For control, use a:")
    runs["b"] = samples(1.001 * errors_kw[::-1])
    assert finding.control_finding(runs).startswith("For control, a and b are alike")


def test_a_grid_study_needs_the_closest_on_every_figure(samples):
    truth, spike = samples(1), np.r_[130.0, [100.0] * (DAYS - 1)]
    runs = {"a": samples(1, 99.0), "hold": samples(1, 90.0)}
    assert "use a:" in finding.grid_finding(runs, truth)
    runs["b"] = samples(1, spike - 0.1)
    assert "use" not in finding.grid_finding(runs, truth)
