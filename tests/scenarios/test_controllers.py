"""The study's controllers and figures, against sums by hand and plain cvxpy."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.resamplers import InputError
from finestep.scenarios.case import rural_case
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.figures import by_day, grid_kw, of_totals
from finestep.scenarios.observation import ProfileForecast
from finestep.scenarios.world import simulate


@pytest.fixture(scope="module")
def case():
    """A Sunday and a Monday, with prices that turn negative at noon."""
    plain = rural_case("2016-03-06", 2)
    index = plain.feeder.profiles.index
    prices = pd.Series(0.3 * np.cos(index.hour * np.pi / 12), index)
    return replace(plain, price_eur_kwh=prices)


def figures(run, case):
    return of_totals(by_day(run, run, case)["total"].sum())


@pytest.mark.parametrize("name", CONTROLLERS)
def test_no_energy_is_lost_but_by_one_direction_a_quarter(case, name):
    run = simulate(replace(case, quarters=case.quarters[32:64]), None, CONTROLLERS[name])
    for bus, battery in case.batteries.items():
        power_kw, stored_kwh = run[f"battery_{bus}_kw"], run[f"stored_{bus}_kwh"]
        change_kwh = 0.25 * power_kw * np.where(power_kw > 0, 0.95, 1 / 0.95)
        assert_allclose(stored_kwh, battery.stored_kwh + change_kwh.cumsum())
        assert power_kw.abs().max() <= battery.power_kw
        assert stored_kwh.max() <= battery.top_kwh


def test_the_bill_and_the_cycles_are_the_sums_by_hand(case):
    run = simulate(case, None, CONTROLLERS["rule"])
    bought_kw, sold_kw = grid_kw(run).clip(0), (-grid_kw(run)).clip(0)
    stored_kwh = run.filter(regex="^stored").to_numpy()
    stored_kwh = np.vstack([[each.stored_kwh for each in case.batteries.values()], stored_kwh])
    price = (case.price_eur_kwh[run.index] + 0.22).clip(0.08)
    bill = 0.25 * (bought_kw * price - 0.08 * sold_kw).sum()
    bill += 2.5 * (bought_kw[:96].max() + bought_kw[96:].max())
    bill -= 0.15 * (stored_kwh[-1] - stored_kwh[0]).sum()
    result = figures(run, case)
    assert result["cost_eur"] == pytest.approx(bill)
    moved_kwh = np.abs(np.diff(stored_kwh, axis=0)).sum()
    assert result["battery_cycles"] == pytest.approx(moved_kwh / 2 / (0.8 * 311.5), 1e-3)
    kept = 1 - sold_kw.sum() / run.real_pv_kw.sum()
    assert result["self_consumption_percent"] == pytest.approx(100 * kept)


def test_the_ceiling_is_the_best_plan_for_one_battery_of_the_same_size():
    case = rural_case("2016-01-10", 2)  # with no surplus, wasting energy does not pay
    residual_kw = (case.feeder.profiles.loc[case.index] @ case.feeder.sizes_kw).to_numpy()
    into, out = cp.Variable((2, len(residual_kw)), nonneg=True)
    stored_kwh = 311.5 / 2 + 0.25 * cp.cumsum(0.95 * into - out / 0.95)
    limits = [into <= 155.7, out <= 155.7, stored_kwh >= 31.15, stored_kwh <= 280.35]
    best = residual_kw + into - out
    cp.Problem(cp.Minimize(cp.sum_squares(best)), limits).solve("CLARABEL")
    bound_kw = np.sqrt(np.mean(best.value**2))
    ceiling_kw, default_kw = (
        figures(simulate(case, None, CONTROLLERS[name]), case)["grid_rms_kw"]
        for name in ("foresight", "default")
    )
    assert ceiling_kw == pytest.approx(bound_kw, 1e-3)
    assert ceiling_kw < default_kw


@pytest.mark.parametrize("measures", [False, True])
def test_persistence_sees_yesterday_and_measuring_only_the_present(case, measures):
    seen, truth_kw = [], (case.feeder.profiles @ case.feeder.sizes_kw).to_numpy()

    def spy(now):
        seen.append(now.residual_kw)
        return 0 * now.stored_kwh

    forecast = ProfileForecast(case.feeder.profiles, persistence=True, measures=measures)
    simulate(replace(case, quarters=case.quarters[:3]), forecast, lambda case: spy)
    now = case.quarters[2]
    assert_allclose(seen[2][1:], truth_kw[now - 95 : now])
    assert seen[2][0] == pytest.approx(truth_kw[now if measures else now - 96])


def test_a_controllers_wrong_answer_is_named(case):
    with pytest.raises(InputError, match="each of the 4 batteries"):
        simulate(case, None, lambda case: lambda now: [1.0])
