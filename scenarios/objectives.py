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
from .tariff import FEED_IN_EUR_KWH, PEAK_EUR_KW, STORED_EUR_KWH, import_price_eur_kwh

_MARGIN = 0.95  # of the grid's limits, for the errors of the linear model and of the forecast
_PEAK_WEIGHT = HORIZON / 2  # the highest quarter counts as half a day of such quarters


@dataclass(frozen=True)
class ControlObjective:
    cost: Cost
    constraints: Constraints
    shapes: dict[str, tuple[int, ...]]  # of its signals
    signals: Callable[[Observation], dict[str, Any]]


def bill(fleet: Fleet, weeks: Array) -> ControlObjective:
    """For a controller whose price is the feed-in tariff. `weeks` numbers each step's, from 0."""
    bought, peak = cp.Variable(len(weeks)), cp.Variable(weeks.max() + 1)  # in the fleet's power

    def cost(terms: Terms) -> cp.Expression:
        energy = STEP_H * (terms.signals["markup_eur_kwh"] @ bought)
        kept = STORED_EUR_KWH * cp.sum(terms.stored_kwh[:, -1])
        return fleet.power_kw * (energy + PEAK_EUR_KW * cp.sum(peak)) - kept

    def constraints(terms: Terms) -> list[cp.Constraint]:
        return [
            bought >= 0,
            bought >= terms.grid_kw / fleet.power_kw,
            bought <= peak[weeks],
            peak[0] >= terms.signals["peak_kw"] / fleet.power_kw,
        ]

    def signals(now: Observation) -> dict[str, Any]:
        markup = import_price_eur_kwh(now.price_eur_kwh) - FEED_IN_EUR_KWH
        return {"markup_eur_kwh": markup, "peak_kw": now.peak_kw}

    return ControlObjective(
        cost, constraints, {"markup_eur_kwh": weeks.shape, "peak_kw": ()}, signals
    )


def within_limits(fleet: Fleet, limits: Limits, weight: float) -> ControlObjective:
    """Soft, as batteries cannot always keep them. `weight` is for each kW² that they fall short."""
    by_pool = limits.by_battery.T @ np.array([fleet.shared(e) for e in np.eye(len(fleet.pools))]).T
    # Each quantity counts in how far the batteries can move it.
    reach = np.maximum(np.abs(by_pool) @ [pool.power_kw for pool in fleet.pools], 0.1)[:, None]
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


def low_peaks(fleet: Fleet, draws: int) -> ControlObjective:
    """The mean squared peak over the draws, which all share one plan."""
    peaks = cp.Variable((draws, 1))

    def constraints(terms: Terms) -> list[cp.Constraint]:
        grid = (terms.signals["detail_kw"] + terms.grid_kw[None]) / fleet.power_kw
        return [grid <= peaks, -grid <= peaks]

    return ControlObjective(
        lambda terms: _PEAK_WEIGHT * fleet.power_kw**2 / draws * cp.sum_squares(peaks),
        constraints,
        {"detail_kw": (draws, HORIZON)},
        lambda now: {"detail_kw": now.draws_kw - now.residual_kw},
    )
