"""What a controller can aim at besides flat power: a low bill, the grid's limits, low peaks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from finestep.adapters.grid.sensitivity import Limits
from finestep.mpc import Terms
from finestep.mpc.fleet import Fleet
from finestep.mpc.statement import Constraints, Cost
from finestep.resamplers.core import Array

from .observation import HORIZON, STEP_H, Observation
from .tariff import Tariff

_MARGIN = 0.95  # of the grid's limits, for the errors of the linear model and of the forecast
PEAK_WEIGHT = HORIZON / 2  # the highest quarter counts as half a day of such quarters


@dataclass(frozen=True)
class ControlObjective:
    cost: Cost
    constraints: Constraints
    shapes: dict[str, tuple[int, ...]]  # of its signals
    signals: Callable[[Observation], dict[str, Any]]


def bill(fleet: Fleet, tariff: Tariff, weeks: Array) -> ControlObjective:
    """For a controller whose price is what exports earn. `weeks` numbers each step's, from 0."""
    bought, peak = cp.Variable(len(weeks)), cp.Variable(weeks.max() + 1)  # in the fleet's power

    def cost(terms: Terms) -> cp.Expression:
        energy = STEP_H * (terms.signals["markup_eur_kwh"] @ bought)
        kept = tariff.stored_eur_kwh * cp.sum(terms.stored_kwh[:, -1])
        return fleet.power_kw * (energy + tariff.peak_eur_kw * cp.sum(peak)) - kept

    def constraints(terms: Terms) -> list[cp.Constraint]:
        return [
            bought >= 0,
            bought >= terms.grid_kw / fleet.power_kw,
            bought <= peak[weeks],
            peak[0] >= terms.signals["peak_kw"] / fleet.power_kw,
        ]

    def signals(now: Observation) -> dict[str, Any]:
        markup = tariff.import_eur_kwh(now.price_eur_kwh) - tariff.export_eur_kwh(now.price_eur_kwh)
        return {"markup_eur_kwh": markup, "peak_kw": now.peak_kw}

    return ControlObjective(
        cost, constraints, {"markup_eur_kwh": weeks.shape, "peak_kw": ()}, signals
    )


def within_limits(fleet: Fleet, limits: Limits, weight: float) -> ControlObjective:
    """Soft, as batteries cannot always keep them. `weight` is for each kW² that they fall short."""
    by_pool, reach = _leverage(fleet, limits)
    root = np.sqrt(limits.weights)[:, None]
    allowed = cp.Variable((len(reach), HORIZON))

    def cost(terms: Terms) -> cp.Expression:
        state = (terms.signals["idle"] + by_pool @ terms.power_kw) / reach
        return weight * fleet.power_kw**2 * cp.sum_squares(cp.multiply(root, state - allowed))

    return ControlObjective(
        cost,
        lambda terms: [allowed >= -_MARGIN / reach, allowed <= _MARGIN / reach],
        {"idle": allowed.shape},
        lambda now: {"idle": (limits.offset + now.profiles @ limits.by_profile).T},
    )


def limits_missed(limits: Limits, profiles: Array, battery_kw: Array) -> Array:
    """(steps, watched): by how much, for (steps, profiles) and (steps, batteries)."""
    state = limits.offset + profiles @ limits.by_profile + battery_kw @ limits.by_battery
    return np.asarray((np.abs(state) - _MARGIN).clip(0))


def shortfall_kw2(fleet: Fleet, limits: Limits, profiles: Array, battery_kw: Array) -> Array:
    """What `within_limits` weighs, in each step."""
    excess = limits_missed(limits, profiles, battery_kw) / _leverage(fleet, limits)[1].T
    return np.asarray(fleet.power_kw**2 * excess**2 @ limits.weights)


def _leverage(fleet: Fleet, limits: Limits) -> tuple[Array, Array]:
    """For each watched quantity: its change by a kW of each pool, and by all at full power."""
    by_pool = limits.by_battery.T @ fleet.shared(np.eye(len(fleet.pools)))
    reach = np.abs(by_pool) @ [pool.power_kw for pool in fleet.pools]
    return by_pool, np.maximum(reach, 0.1)[:, None]


def low_peaks(fleet: Fleet, draws: int) -> ControlObjective:
    """The mean squared peak over the draws, which all share one plan."""
    peaks = cp.Variable((draws, 1))

    def constraints(terms: Terms) -> list[cp.Constraint]:
        grid = (terms.signals["detail_kw"] + terms.grid_kw[None]) / fleet.power_kw
        return [grid <= peaks, -grid <= peaks]

    return ControlObjective(
        lambda terms: PEAK_WEIGHT * fleet.power_kw**2 / draws * cp.sum_squares(peaks),
        constraints,
        {"detail_kw": (draws, HORIZON)},
        lambda now: {"detail_kw": now.draws_kw - now.residual_kw},
    )
