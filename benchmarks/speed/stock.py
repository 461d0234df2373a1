"""The rural scenario's loop in stock parts: plain cvxpy, and one pandapower `runpp` a step.

It shares no code with finestep's controller or power flow, so the tests use it as their oracle.
"""

from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np
import pandapower
import simbench

from finestep.mpc import Battery
from finestep.resamplers.core import Array
from finestep.scenarios.case import RURAL, RURAL_PLANTS


class StockController:
    def __init__(self, batteries: Sequence[Battery], steps: int = 96) -> None:
        self.residual_kw, self.start_kwh = cp.Parameter(steps), cp.Parameter(len(batteries))
        self.power_kw = cp.Variable((len(batteries), steps))
        cost = cp.sum_squares(self.residual_kw + cp.sum(self.power_kw, axis=0))
        total_kw, constraints = sum(battery.power_kw for battery in batteries), []
        for number, battery in enumerate(batteries):
            power_kw = self.power_kw[number]
            stored_kwh = self.start_kwh[number] + 0.25 * cp.cumsum(power_kw)
            cost += 0.05 * total_kw / battery.power_kw * cp.sum_squares(power_kw)
            constraints += [power_kw >= -battery.power_kw, power_kw <= battery.power_kw]
            constraints += [stored_kwh >= battery.min_kwh, stored_kwh <= battery.top_kwh]
        self.problem = cp.Problem(cp.Minimize(cost), constraints)

    def plan_kw(self, residual_kw: Array, stored_kwh: Array, **solver: Any) -> Array:
        self.residual_kw.value, self.start_kwh.value = residual_kw, stored_kwh
        self.problem.solve(**solver)
        return np.asarray(self.power_kw.value)


class StockGrid:
    def __init__(self) -> None:
        self.net = net = simbench.get_simbench_net(RURAL)
        for bus, (pv_kw, profile) in RURAL_PLANTS.items():
            net.sgen.loc[pandapower.create_sgen(net, bus, pv_kw / 1e3), "profile"] = profile
        self.powers = simbench.get_absolute_values(net, profiles_instead_of_study_cases=True)
        load_mw, pv_mw = (self.powers[table, "p_mw"].sum(axis=1) for table in ("load", "sgen"))
        self.residual_kw = 1e3 * (load_mw - pv_mw).to_numpy()

    def solve(self, quarter: int, battery_kw: Array) -> None:
        for table, column in (("load", "p_mw"), ("load", "q_mvar"), ("sgen", "p_mw")):
            self.net[table][column] = self.powers[table, column].iloc[quarter].to_numpy()
        self.net.storage["p_mw"] = battery_kw / 1e3
        pandapower.runpp(self.net, numba=False)


def stock_loop(
    controller: StockController, grid: StockGrid, stored_kwh: Array, quarters: range, **solver: Any
) -> Array:
    """The battery powers (steps, batteries) on the true profiles."""
    powers_kw = []
    for quarter in quarters:
        power_kw = controller.plan_kw(grid.residual_kw[quarter:][:96], stored_kwh, **solver)[:, 0]
        stored_kwh = stored_kwh + 0.25 * power_kw * np.where(power_kw > 0, 0.95, 1 / 0.95)
        grid.solve(quarter, power_kw)
        powers_kw.append(power_kw)
    return np.array(powers_kw)
