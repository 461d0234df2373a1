from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import osqp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from finestep.benchmarks.speed.stock import StockController
from finestep.mpc import Battery, Controller, SolverError, plan, solver

LOAD_KW = [2, 6, 8, 4]


def test_solver_tolerance_is_not_taken_as_exact():
    result = plan(LOAD_KW, [Battery(10, 3, 1)], split_weight=0)
    assert_allclose(result.power_kw, [[5 / 3, -7 / 3, -3, -1 / 3]], atol=1e-6)
    assert result.stored_kwh.min() >= 0


def test_below_the_minimum_it_does_not_discharge():
    result = plan([5, -9, 9, 9, 9, 9], [Battery(10, 2, 1, 2)], split_weight=0)
    assert result.stored_kwh[0, 0] == pytest.approx(1 + result.power_kw[0, 0] / 4)
    assert (result.stored_kwh[result.power_kw < -1e-9] >= 2).all()


def test_an_unreachable_final_charge_is_approached_and_reported():
    result = plan(LOAD_KW, [Battery(10, 2, 2)], final_kwh=9, split_weight=0)
    assert_allclose([result.stored_kwh[0, -1], *result.shortfall_kwh], [4, 5])


def test_a_reachable_final_charge_is_reached():
    result = plan(LOAD_KW, [Battery(10, 2, 2), Battery(10, 2, 2)], final_kwh=[3, 0])
    assert result.stored_kwh[0, -1] >= 3
    assert not result.shortfall_kwh.any()


def test_it_does_not_charge_and_discharge_at_once():
    result = plan([0], [Battery(10, 5, 10, efficiency=0.9)], price_eur_kwh=[-0.1], split_weight=0)
    assert_allclose(result.power_kw, 0, atol=1e-6)


def fleet(rng, efficiency=1):
    size = 10 ** rng.uniform(0, 4)
    sizes = size * rng.uniform(0.3, 3, (rng.integers(1, 5), 2))
    return [
        Battery(c, p, c * rng.uniform(0.1, 0.9), 0.1 * c, efficiency, 0.9 * c) for c, p in sizes
    ], size


@given(st.integers(0, 10**6))
def test_any_fleet_gets_the_plan_of_an_interior_point_solver(seed):
    rng = np.random.default_rng(seed)
    (batteries, size), steps = fleet(rng), int(rng.integers(1, 30))
    residual_kw = size * rng.normal(0, 2, steps)
    small = [
        Battery(
            *(np.array([b.capacity_kwh, b.power_kw, b.stored_kwh, b.min_kwh]) / size),
            1,
            b.max_kwh / size,
        )
        for b in batteries
    ]
    expected = StockController(small, steps).plan_kw(
        residual_kw / size, np.array([b.stored_kwh for b in small]), solver="CLARABEL"
    )
    assert_allclose(plan(residual_kw, batteries).power_kw / size, expected, atol=2e-3)


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([1, 0.9]))
def test_every_plan_can_be_carried_out(seed, priced, efficiency):
    rng = np.random.default_rng(seed)
    batteries, size = fleet(rng, efficiency)
    prices = rng.normal(0, 0.2, 12) if priced else None
    result = plan(
        size * rng.normal(-1, 3, 12), batteries, prices, final_kwh=size * rng.uniform(0, 2)
    )
    for battery, power_kw, stored_kwh in zip(
        batteries, result.power_kw, result.stored_kwh, strict=True
    ):
        gain_kwh = power_kw * np.where(power_kw > 0, efficiency, 1 / efficiency) / 4
        assert_allclose(battery.stored_kwh + gain_kwh.cumsum(), stored_kwh, rtol=1e-9)
        assert np.abs(power_kw).max() <= battery.power_kw
        assert battery.min_kwh <= stored_kwh.min() <= stored_kwh.max() <= battery.max_kwh


@pytest.mark.parametrize("efficiency", [1, 0.9])
def test_prices_give_the_cost_of_a_linear_programme(efficiency):
    prices = np.random.default_rng(0).uniform(0.05, 0.4, 48)
    stores = np.tril(np.ones((48, 48))) / 4
    stores = np.hstack([stores * efficiency, -stores / efficiency])
    best = linprog(
        np.r_[prices, -prices] / 4,
        np.vstack([stores, -stores]),
        np.r_[[6] * 48, [4] * 48],
        bounds=(0, 3),
    )
    result = plan(np.ones(48), [Battery(10, 3, 4, efficiency=efficiency)], prices)
    assert prices @ result.power_kw[0] / 4 == pytest.approx(best.fun, rel=1e-4)


def test_a_constraint_and_a_cost_of_ones_own():
    battery = [Battery(10, 3, 5)]
    capped = plan(LOAD_KW, battery, constraints=lambda terms: [terms.power_kw >= -1])
    assert_allclose(capped.power_kw, -1, atol=1e-6)
    worn = plan(
        LOAD_KW, battery, split_weight=0, cost=lambda terms: 3 * cp.sum_squares(terms.power_kw)
    )
    assert_allclose(worn.power_kw[0], -np.array(LOAD_KW) / 4, atol=1e-6)
    peak = plan(LOAD_KW, battery, 0.3, final_kwh=5, cost=lambda terms: 10 * cp.max(terms.grid_kw))
    assert_allclose(LOAD_KW + peak.power_kw[0], 5, atol=1e-3)


def test_what_cannot_be_solved_is_an_error():
    with pytest.raises(SolverError, match="constraints"):
        plan(LOAD_KW, [Battery(10, 3, 1)], constraints=lambda terms: [terms.grid_kw <= 0])
    with pytest.raises(ValueError, match="at most quadratic"):
        plan(LOAD_KW, [Battery(10, 3, 1)], cost=lambda terms: cp.sum(cp.exp(terms.grid_kw)))


@pytest.fixture
def sparse_solver(monkeypatch):
    """OSQP, which otherwise takes only large problems."""
    monkeypatch.setattr(solver, "DENSE_UNKNOWNS", 0)


def test_both_solvers_give_one_closed_loop(monkeypatch):
    residual_kw = 20 * np.sin(np.arange(60) / 4) + np.random.default_rng(0).normal(0, 5, 60)

    def closed_loop():
        controller, stored_kwh = Controller([Battery(30, 12, 10), Battery(9, 8, 2)], 24), [10, 2]
        for step in range(36):
            stored_kwh = controller.plan(residual_kw[step:][:24], stored_kwh).stored_kwh[:, 0]
            yield stored_kwh

    dense_kwh = list(closed_loop())
    monkeypatch.setattr(solver, "DENSE_UNKNOWNS", 0)
    assert_allclose(dense_kwh, list(closed_loop()), atol=0.01)


def test_a_failed_solve_is_never_the_plan(monkeypatch, sparse_solver):
    controller = Controller([Battery(10, 3, 1)], 4, split_weight=0)
    controller.plan([9, 9, 9, 9])
    failure = SimpleNamespace(
        info=SimpleNamespace(status_val=osqp.SolverStatus.OSQP_MAX_ITER_REACHED)
    )
    monkeypatch.setattr(osqp.OSQP, "solve", lambda *_, **__: failure)
    assert_allclose(controller.plan(LOAD_KW).power_kw, [[5 / 3, -7 / 3, -3, -1 / 3]], atol=1e-3)


def test_a_failed_dense_solve_is_never_the_plan(monkeypatch):
    failing = SimpleNamespace(setup=lambda *_: (1, 0), solve=lambda: (np.zeros(5), 0.0, -4, {}))
    monkeypatch.setattr(solver.daqp, "Model", lambda: failing)
    result = plan(LOAD_KW, [Battery(10, 3, 1)], split_weight=0)
    assert_allclose(result.power_kw, [[5 / 3, -7 / 3, -3, -1 / 3]], atol=1e-3)


def test_ctrl_c_inside_the_solver_is_not_lost(monkeypatch, sparse_solver):
    stopped = SimpleNamespace(info=SimpleNamespace(status_val=osqp.SolverStatus.OSQP_SIGINT))
    monkeypatch.setattr(osqp.OSQP, "solve", lambda *_, **__: stopped)
    with pytest.raises(KeyboardInterrupt):
        plan(LOAD_KW, [Battery(10, 3, 1)])


@pytest.mark.parametrize("spread", [0, 0.04, 0.15])
def test_negative_prices_give_the_gain_of_a_mixed_integer_programme(spread):
    prices = -0.1 + spread * np.sin(np.arange(32))
    into, out = cp.Variable((2, 32), nonneg=True)
    charging = cp.Variable(32, boolean=True)
    stored_kwh = 9 + cp.cumsum(0.9 * into - out / 0.9) / 4
    limits = [into <= 5 * charging, out <= 5 - 5 * charging, stored_kwh >= 0, stored_kwh <= 10]
    best_eur = cp.Problem(cp.Minimize(prices @ (into - out) / 4), limits).solve("HIGHS")
    result = plan(np.zeros(32), [Battery(10, 5, 9, efficiency=0.9)], prices)
    assert 0.99 <= prices @ result.power_kw[0] / 4 / best_eur <= 1.001


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Battery(10, 3, efficiency=95), "not a percentage"),
        (lambda: Battery(10, 3, 11), "stored_kwh from 0 to capacity"),
        (lambda: Battery(10, float("nan")), "power_kw above 0"),
        (lambda: plan([1, np.nan], [Battery(10, 3)]), "residual_kw holds NaN"),
        (lambda: plan(["a"], [Battery(10, 3)]), "must be numbers"),
        (lambda: plan([1, 2], [Battery(10, 3)], [1, 2, 3]), "Give 2, one for each step"),
        (lambda: plan([], [Battery(10, 3)]), "at least one"),
        (lambda: plan([1], []), "at least one"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
