"""The table of controllers. Each takes the case, and returns what answers every observation."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from finestep.adapters.grid.sensitivity import Limits, limits_of
from finestep.mpc import Controller
from finestep.mpc.fleet import Fleet
from finestep.resamplers.core import Array

from .case import Case
from .objectives import ControlObjective, bill, low_peaks, within_limits
from .observation import HORIZON, Control, Observation, week_numbers
from .tariff import FEED_IN_EUR_KWH

_ALIKE = 0.05  # batteries whose hours of storage are this close may be planned as one
_WEAR = 20.0  # as split_weight under prices: 0.2 ct/kWh at full power, which makes a plan unique
_OVERLOAD = 3.0  # € a kW and a quarter, where the grid's limits are missed by the fleet's power


def default(case: Case) -> Control:
    """Flattens the feeder's power."""
    return _receding(_fleet(case, 1e-9))


def grid_aware(case: Case) -> Control:
    """The default within the grid's limits. Each battery counts where it stands."""
    fleet = _fleet(case, None)
    return _receding(fleet, within_limits(fleet, _limits(case), weight=10))


def peak(case: Case) -> Control:
    """The default with a cost on peaks. Without one, only the mean of the draws would count."""
    fleet = _fleet(case, _ALIKE)
    planner = cache(lambda draws: _receding(fleet, low_peaks(fleet, draws)))
    return lambda now: planner(len(now.draws_kw))(now)


def cost(case: Case, limited: bool = False) -> Control:
    """Minimises the bill. It plans with losses, or it would trade on spreads that they eat up."""
    fleet = _fleet(case, _ALIKE, lossless=False)
    limits = [within_limits(fleet, _limits(case), _OVERLOAD / fleet.power_kw)] if limited else []
    objective = bill(fleet, np.zeros(HORIZON, int))
    return _receding(fleet, objective, *limits, priced=True, split_weight=_WEAR)


def rule(case: Case) -> Control:
    """Stores any surplus and covers any deficit, for as long as it can."""
    power_kw = case.feeder.storage.power_kw.to_numpy()
    return lambda now: -now.residual_kw[0] * power_kw / power_kw.sum()


def none(case: Case) -> Control:
    return lambda now: np.zeros_like(now.stored_kwh)


def foresight(case: Case, priced: bool = False) -> Control:
    """One plan for the whole run, on the true quarters and with losses: the ceiling."""
    fleet = _fleet(case, _ALIKE, lossless=False)
    whole = {
        "residual_kw": (case.feeder.profiles.loc[case.index] @ case.feeder.sizes_kw).to_numpy()
    }
    objectives = []
    if priced and case.price_eur_kwh is not None:
        weeks = week_numbers(case.index)
        objectives = [bill(fleet, weeks - weeks[0])]
        whole["price_eur_kwh"] = case.price_eur_kwh[case.index].to_numpy()
    planner = _planner(fleet, len(case.quarters), *objectives, priced=priced, split_weight=1e-3)
    steps_kw: list[Array] = []

    def control(now: Observation) -> Array:
        if not steps_kw:
            steps_kw.extend(planner(replace(now, **whole)).T[::-1])
        return fleet.shared(steps_kw.pop())

    return control


CONTROLLERS: dict[str, Callable[[Case], Control]] = {
    "none": none,
    "rule": rule,
    "default": default,
    "grid-aware": grid_aware,
    "peak": peak,
    "foresight": foresight,
    "cost": cost,
    "cost-grid-aware": partial(cost, limited=True),
    "cost-foresight": partial(foresight, priced=True),
}


def _fleet(case: Case, tolerance: float | None, lossless: bool = True) -> Fleet:
    batteries = case.batteries.values()
    return Fleet([replace(b, efficiency=1) if lossless else b for b in batteries], tolerance)


def _limits(case: Case) -> Limits:
    return limits_of(case.feeder, list(case.feeder.storage.bus))


def _receding(fleet: Fleet, *objectives: ControlObjective, **options: Any) -> Control:
    planner = _planner(fleet, HORIZON, *objectives, **options)
    return lambda now: fleet.shared(planner(now)[:, 0])


def _planner(
    fleet: Fleet, steps: int, *objectives: ControlObjective, **options: Any
) -> Callable[[Observation], Array]:
    """What gives the pools' powers for all steps."""
    if objectives:
        options |= {
            "cost": lambda terms: sum(objective.cost(terms) for objective in objectives),
            "constraints": lambda terms: [
                each for objective in objectives for each in objective.constraints(terms)
            ],
            "signals": {
                name: shape for objective in objectives for name, shape in objective.shapes.items()
            },
        }
    controller = Controller(fleet.pools, steps, **options)
    price = FEED_IN_EUR_KWH if options.get("priced") else None

    def plan(now: Observation) -> Array:
        signals = {
            name: each for objective in objectives for name, each in objective.signals(now).items()
        }
        stored_kwh = fleet.pooled(now.stored_kwh)
        return controller.plan(
            now.residual_kw, stored_kwh, price_eur_kwh=price, signals=signals
        ).power_kw

    return plan
