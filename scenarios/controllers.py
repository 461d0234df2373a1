"""The table of controllers. Each takes the case, and returns what answers every observation."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, cast

import numpy as np

from finestep.adapters.grid.sensitivity import Limits, limits_of
from finestep.mpc import Controller
from finestep.mpc.fleet import Fleet
from finestep.resamplers.core import Array, check_choice

from .case import Case
from .objectives import ControlObjective, bill, limits_missed, low_peaks, within_limits
from .observation import HORIZON, Control, Observation, Site, true_residual_kw, week_numbers
from .user_code import UserCode, seed_globals

Planner = Callable[[Observation], Array]  # gives the powers of (batteries, steps)

# Batteries whose hours of storage differ by less than this share are planned as one.
_SAME, _ALIKE = 0.01, 0.05
MOST_POOLS = 12  # more unlike batteries than this are pooled more coarsely
_MOST_PLACES = 4  # a controller that watches the grid plans more batteries than this by zones
_WEAR = 20.0  # as split_weight under prices: 0.2 ct/kWh at full power, which makes a plan unique
LIMIT_WEIGHT = 10.0  # of a kW² that is missing to keep the grid's limits, against one of grid power
OVERLOAD_EUR_KW = 3.0  # a quarter, where the grid's limits are missed by the fleet's power
_USERS_OBJECTIVES = ("flat", "peak", "bill")


def default(case: Case) -> Control:
    """Flattens the feeder's power."""
    return _receding(_planner(case, default_fleet(case), HORIZON))


def grid_aware(case: Case) -> Control:
    """The default within the grid's limits. Each battery counts where it stands."""
    fleet, limits = placed_fleet(case)
    careful = _planner(case, fleet, HORIZON, within_limits(fleet, limits, LIMIT_WEIGHT))
    free = _planner(case, default_fleet(case), HORIZON)
    return _receding(_careful_if_needed(free, careful, limits))


def peak(case: Case) -> Control:
    """The default with a cost on peaks. Without one, only the mean of the draws would count."""
    fleet = _fleet(case, _ALIKE)
    planner = cache(lambda draws: _planner(case, fleet, HORIZON, low_peaks(fleet, draws)))
    return _receding(lambda now: planner(len(now.draws_kw))(now))


def cost(case: Case, limited: bool = False) -> Control:
    """Minimises the bill. It plans with losses, or it would trade on spreads that they eat up."""
    fleet = lossy_fleet(case)
    billed = bill(fleet, case.tariff, np.zeros(HORIZON, int))
    planner = partial(_planner, case, fleet, HORIZON, billed, priced=True, split_weight=_WEAR)
    if not limited:
        return _receding(planner())
    limits = grid_limits(case)
    careful = planner(within_limits(fleet, limits, OVERLOAD_EUR_KW / fleet.power_kw))
    return _receding(_careful_if_needed(planner(), careful, limits))


def rule(case: Case) -> Control:
    """Stores the surplus and covers the deficit that its meter shows, for as long as it can."""
    power_kw, metered_kw = case.feeder.storage.power_kw.to_numpy(), iter(true_residual_kw(case))
    return lambda now: -next(metered_kw) * power_kw / power_kw.sum()


def none(case: Case) -> Control:
    return lambda now: np.zeros_like(now.stored_kwh)


def foresight(case: Case, priced: bool = False) -> Control:
    """One plan for the whole run, on the true quarters and with losses: the ceiling."""
    fleet, objectives, prices = lossy_fleet(case), [], None
    if priced and case.price_eur_kwh is not None:
        weeks = week_numbers(case.index)
        objectives = [bill(fleet, case.tariff, weeks - weeks[0])]
        prices = case.price_eur_kwh[case.index].to_numpy()
    steps = len(case.quarters)
    planner = _planner(case, fleet, steps, *objectives, priced=priced, split_weight=1e-3)
    steps_kw: deque[Array] = deque()

    def control(now: Observation) -> Array:
        if not steps_kw:
            whole = replace(now, residual_kw=true_residual_kw(case), price_eur_kwh=prices)
            steps_kw.extend(planner(whole).T)
        return steps_kw.popleft()

    return control


@dataclass(frozen=True)
class ControllerKind:
    make: Callable[[Case], Control]
    objective: str = "flat"  # that its regret is measured on; see `regret.OBJECTIVES`
    knows: str | None = None  # if it reads no forecast
    step_ms: float = 0.16  # for a few batteries on a core of today, to estimate a study's time

    def __call__(self, case: Case) -> Control:
        return self.make(case)

    @property
    def needs_prices(self) -> bool:
        return self.objective.startswith("bill")


_ALL_QUARTERS = "every true quarter of the run"
CONTROLLERS = {
    "none": ControllerKind(none, knows="nothing", step_ms=0),
    "rule": ControllerKind(rule, knows="its meter", step_ms=0),
    "default": ControllerKind(default),
    "grid-aware": ControllerKind(grid_aware, "flat within limits", step_ms=1.2),
    "peak": ControllerKind(peak, "peak", step_ms=0.3),
    "foresight": ControllerKind(foresight, knows=_ALL_QUARTERS, step_ms=0.15),
    "cost": ControllerKind(cost, "bill", step_ms=1.6),
    "cost-grid-aware": ControllerKind(partial(cost, limited=True), "bill within limits", step_ms=6),
    "cost-foresight": ControllerKind(partial(foresight, priced=True), "bill", _ALL_QUARTERS, 0.3),
}


def of_user(code: UserCode) -> ControllerKind:
    """A function of the observation, or a class that is made from the site for each run."""

    def make(case: Case) -> Control:
        seed_globals(0)
        item = code.fresh()
        return cast(Control, item(Site.of(case)) if isinstance(item, type) else item)

    objective = getattr(code.fresh(), "objective", None)
    objective = objective if isinstance(objective, str) else "flat"
    check_choice(f"objective of {code.name}", objective, _USERS_OBJECTIVES)
    return ControllerKind(make, objective)


def grid_limits(case: Case) -> Limits:
    return limits_of(case.feeder, list(case.feeder.storage.bus))


def default_fleet(case: Case) -> Fleet:
    return _fleet(case, _SAME)


def lossy_fleet(case: Case) -> Fleet:
    return Fleet(list(case.batteries.values()), _ALIKE, most_pools=MOST_POOLS)


def placed_fleet(case: Case) -> tuple[Fleet, Limits]:
    """A few batteries stay apart. Many are pooled by the watched quantity that they move most."""
    limits = grid_limits(case)
    leverage = np.abs(limits.by_battery)
    zones = (leverage / leverage.max(axis=0).clip(1e-12)).argmax(axis=1)
    if len(zones) <= _MOST_PLACES:
        zones = np.arange(len(zones))
    return _fleet(case, _ALIKE, zones, _MOST_PLACES), limits


def _fleet(case: Case, tolerance: float, zones: Any = 0, most_pools: int = MOST_POOLS) -> Fleet:
    lossless = [replace(battery, efficiency=1) for battery in case.batteries.values()]
    return Fleet(lossless, tolerance, zones, most_pools)


def _receding(planner: Planner) -> Control:
    return lambda now: planner(now)[:, 0]


def _careful_if_needed(free: Planner, careful: Planner, limits: Limits) -> Planner:
    """A plan that keeps the limits anyway is the best one within them, and is found faster."""
    pressed = False  # the last plan missed the limits, so a free one would too

    def plan(now: Observation) -> Array:
        nonlocal pressed
        if not pressed:
            battery_kw = free(now)
            if not limits_missed(limits, now.profiles, battery_kw.T).any():
                return battery_kw
        battery_kw = careful(now)
        pressed = bool(limits_missed(limits, now.profiles, battery_kw.T).any())
        return battery_kw

    return plan


def _planner(
    case: Case, fleet: Fleet, steps: int, *objectives: ControlObjective, **options: Any
) -> Planner:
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

    def plan(now: Observation) -> Array:
        signals = {
            name: each for objective in objectives for name, each in objective.signals(now).items()
        }
        price = case.tariff.export_eur_kwh(now.price_eur_kwh) if options.get("priced") else None
        stored_kwh = fleet.pooled(now.stored_kwh)
        pooled = controller.plan(now.residual_kw, stored_kwh, price_eur_kwh=price, signals=signals)
        return fleet.shared(pooled.power_kw)

    return plan
