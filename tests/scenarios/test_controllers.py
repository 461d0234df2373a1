"""The study's controllers and figures, against sums by hand and plain cvxpy."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.resamplers import InputError, upsample
from finestep.scenarios.case import rural_case
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.figures import by_day, grid_kw, of_totals
from finestep.scenarios.observation import ProfileForecast
from finestep.scenarios.tariff import Tariff
from finestep.scenarios.world import hourly_profiles, simulate


@pytest.fixture(scope="module")
def case():
    """A Sunday and a Monday, with prices that turn negative at noon."""
    plain = rural_case("2016-03-06", 2)
    index = plain.feeder.profiles.index
    prices = pd.Series(0.3 * np.cos(index.hour * np.pi / 12), index)
    return replace(plain, price_eur_kwh=prices)


def figures(run, case, truth=None, objective="flat"):
    return of_totals(by_day(run, run if truth is None else truth, case, objective)["total"].sum())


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

    forecast = ProfileForecast(case.feeder.profiles, persistence=True)
    simulate(replace(case, quarters=case.quarters[:3]), forecast, lambda case: spy, measures)
    now = case.quarters[2]
    assert_allclose(seen[2][1:], truth_kw[now - 95 : now])
    assert seen[2][0] == pytest.approx(truth_kw[now if measures else now - 96])


def test_a_controllers_wrong_answer_is_named(case):
    with pytest.raises(InputError, match="each of the 4 batteries"):
        simulate(case, None, lambda case: lambda now: [1.0])


@pytest.fixture(scope="module")
def held(case):
    return ProfileForecast(upsample(hourly_profiles(case), "15min", method="hold"))


def test_the_rule_reads_its_meter_and_no_forecast(case, held):
    run = simulate(case, replace(held, persistence=True), CONTROLLERS["rule"])
    assert_allclose(grid_kw(run)[:4], 0, atol=1e-9)
    assert grid_kw(run).equals(grid_kw(simulate(case, None, CONTROLLERS["rule"])))


def test_the_cost_controllers_regret_is_its_share_of_the_saving_lost(case, held):
    idle, best, run = (
        simulate(case, known, CONTROLLERS[name])
        for known, name in ((None, "none"), (None, "cost"), (held, "cost"))
    )
    idle_eur, best_eur, eur = (figures(each, case)["cost_eur"] for each in (idle, best, run))
    regret = figures(run, case, best, CONTROLLERS["cost"].objective)["regret_percent"]
    assert 0 < regret == pytest.approx(100 * (eur - best_eur) / (idle_eur - best_eur))


@pytest.mark.parametrize("name", ["peak", "grid-aware"])
def test_regret_counts_what_a_controller_adds_to_flat_power(held, name):
    case, controller = rural_case("2016-04-12", 1), CONTROLLERS[name]
    best, run = (simulate(case, known, controller) for known in (None, held))
    own, flat = (
        figures(run, case, best, o)["regret_percent"] for o in (controller.objective, "flat")
    )
    assert own > flat > 0
    if name == "peak":
        cost = [(grid_kw(r) ** 2).sum() + 48 * (grid_kw(r) ** 2).max() for r in (run, best)]
        assert own == pytest.approx(100 * (cost[0] / cost[1] - 1))


def test_a_tariff_that_passes_negative_prices_on_makes_the_batteries_take_turns(case):
    tariff = Tariff.parse("levies=0, feed-in=day-ahead, peak=0, stored=0")
    prices = case.price_eur_kwh * 0 - 0.1
    case = replace(case, tariff=tariff, price_eur_kwh=prices, quarters=case.quarters[:24])
    run = simulate(case, None, CONTROLLERS["cost-foresight"])
    assert figures(run, case)["cost_eur"] == pytest.approx(-0.1 * grid_kw(run).sum() / 4)
    filling_kwh = 0.4 * 311.5 / 0.95
    assert run.filter(regex="^battery").to_numpy().sum() / 4 > 1.25 * filling_kwh
