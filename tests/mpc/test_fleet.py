import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from finestep.benchmarks.speed.stock import StockController
from finestep.mpc import Battery, Controller, plan
from finestep.mpc.fleet import Fleet


@given(st.integers(0, 10**6))
def test_alike_batteries_plan_as_one_as_they_do_apart(seed):
    rng = np.random.default_rng(seed)
    shapes = zip(rng.uniform(1, 9, 6), rng.choice([1, 3], 6), strict=True)
    batteries = [Battery(kw * hours, kw, kw * hours / 2) for kw, hours in shapes]
    fleet, residual_kw = Fleet(batteries, 1e-9), rng.normal(5, 20, 12)
    assert len(fleet.pools) <= 2
    pooled_kw = plan(residual_kw, fleet.pools).power_kw
    stored_kwh = np.array([battery.stored_kwh for battery in batteries])
    apart_kw = StockController(batteries, 12).plan_kw(residual_kw, stored_kwh, solver="CLARABEL")
    assert_allclose(np.transpose([fleet.shared(step) for step in pooled_kw.T]), apart_kw, atol=0.01)


def test_a_pool_asks_no_member_for_more_than_it_has():
    batteries = [Battery(10, 5, 5), Battery(20.4, 10, 10.2), Battery(10, 5, 1)]
    fleet = Fleet(batteries, 0.05)
    assert len(fleet.pools) == 2
    assert (fleet.shared(np.array([p.power_kw for p in fleet.pools])) <= [5, 10 + 1e-9, 5]).all()
    assert len(Fleet(batteries, 0.05, zones=[0, 1, 0]).pools) == 3


def test_many_unlike_batteries_lose_little_in_twelve_pools():
    rng = np.random.default_rng(0)
    batteries = [Battery(kwh, kw, kwh / 2) for kwh, kw in rng.uniform(0.5, 1.5, (40, 2)) * [8, 4]]
    residual_kw = 120 * np.sin(np.arange(48) / 4) + rng.normal(0, 40, 48)
    fleet = Fleet(batteries, 0.01, most_pools=12)
    assert 8 < len(fleet.pools) <= 12
    pooled_kw = np.transpose([fleet.shared(s) for s in plan(residual_kw, fleet.pools).power_kw.T])
    assert (np.abs(pooled_kw).max(1) <= [b.power_kw + 1e-9 for b in batteries]).all()
    idle, pooled, apart = (
        np.sum((residual_kw + power_kw) ** 2)
        for power_kw in (0, pooled_kw.sum(0), plan(residual_kw, batteries).power_kw.sum(0))
    )
    assert (idle - pooled) / (idle - apart) > 0.995


def test_a_signal_moves_a_limit_from_plan_to_plan():
    controller = Controller(
        [Battery(10, 3, 5)],
        2,
        constraints=lambda terms: [terms.power_kw[0] >= terms.signals["least_kw"]],
        signals={"least_kw": (2,)},
    )
    for least_kw in ([-1, -2], [1, 0]):
        result = controller.plan([9, 9], signals={"least_kw": least_kw})
        assert_allclose(result.power_kw[0], least_kw, atol=1e-3)
    with pytest.raises(ValueError, match="least_kw"):
        controller.plan([9, 9])
