"""Wherever `unet` is scored on energy series, it has learnt from other times."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from finestep.benchmarks.accuracy import unguided
from finestep.benchmarks.accuracy.series import ScoredSeries
from finestep.resamplers import fit
from finestep.scenarios import comparison, training
from finestep.scenarios.case import rural_case
from finestep.scenarios.figures import by_day, of_totals


def test_the_accuracy_table_learns_on_one_half_and_scores_the_other():
    index = pd.date_range("2025", periods=10 * 96, freq="15min")
    measured = pd.Series(np.random.default_rng(0).lognormal(size=len(index)), index)
    trial = ScoredSeries.of(measured, "1h", "15min").second_half()
    assert trial.earlier.truth.index[-1] < trial.truth.index[0]
    assert len(trial.earlier.truth) == len(trial.truth) == 5 * 96
    rows = {row["method"]: row for row in unguided.score(trial, [], steps=2)}
    assert {"unet", "auto, calibrated", "linear"} < rows.keys()
    assert_allclose(rows["unet, untrained"]["rmse_over_auto"], 1)


def test_the_scenario_hides_its_own_days_from_training(monkeypatch):
    case, seen = rural_case("2016-04-11", 1), []

    def quickly(method, coarse, fine):
        seen.append(fine)
        return fit(method, coarse.iloc[:300], "15min", fine=fine, steps=2)

    monkeypatch.setattr(training, "trained", quickly)
    runs = {name: comparison.run_method(case, name) for name in ("truth", "hold", "unet")}
    assert seen[0].tz_convert(case.index.tz).loc["2016-04-11":"2016-04-12"].isna().all().all()
    assert np.isfinite(seen[0].loc["2016-03"]).all().all()
    totals = {name: by_day(run, runs["truth"], case)["total"].sum() for name, run in runs.items()}
    errors_kw = pd.DataFrame(map(of_totals, totals.values()), totals).residual_rmse_kw
    assert errors_kw.unet < errors_kw.hold
