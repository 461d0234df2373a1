"""The control problem. This is the only place that states it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from .battery import Battery

# Under prices, the split term only breaks ties: it weighs this much of a step at full power.
TIE_BREAK = 1e-3
USUAL_PRICE_EUR_KWH = 0.1  # only scales the problem for the solver


@dataclass(frozen=True)
class Terms:
    """The cvxpy expressions that a cost or a constraint of your own can use.

    Attributes:
        power_kw: Of (batteries, steps), positive when charging.
        stored_kwh: Of (batteries, steps), at the end of each step.
        grid_kw: In each step, the residual load plus all batteries.
        signals: Inputs of your own, which each `plan` is given anew.

    Examples:
        >>> from finestep.mpc import plan
        >>> def gently(terms: Terms):
        ...     return [terms.power_kw >= -1]
        >>> plan([5], [Battery(10, 3, 5)], constraints=gently).power_kw.round(3).tolist()
        [[-1.0]]
    """

    power_kw: cp.Expression
    stored_kwh: cp.Expression
    grid_kw: cp.Expression
    signals: Mapping[str, cp.Parameter]


Cost = Callable[[Terms], cp.Expression]
Constraints = Callable[[Terms], Sequence[cp.Constraint]]


@dataclass(frozen=True)
class ControlDesign:
    """Everything that stays the same from one step to the next."""

    batteries: tuple[Battery, ...]
    steps: int
    step_h: float
    split_weight: float
    priced: bool
    cost: Cost | None
    constraints: Constraints | None
    signals: tuple[tuple[str, tuple[int, ...]], ...]  # names and shapes

    @property
    def lossy(self) -> bool:
        return any(battery.efficiency < 1 for battery in self.batteries)

    def column(self, figure: str) -> np.ndarray:
        """One figure of every battery, as (batteries, 1)."""
        return np.array([[getattr(battery, figure)] for battery in self.batteries], float)

    @property
    def unit_kwh(self) -> np.ndarray:
        """In these units each battery weighs the same in the objective, which halves the solve."""
        power_kw = self.column("power_kw")
        return self.step_h * np.sqrt(power_kw * power_kw.mean())


@dataclass(frozen=True)
class Statement:
    problem: cp.Problem
    charge: cp.Variable  # the stored energy, in `ControlDesign.unit_kwh`
    outflow: cp.Variable | None  # discharging, as a share of full power; only with losses
    inputs: dict[str, cp.Parameter]


def state(design: ControlDesign) -> Statement:
    """Least squared grid power, or least cost, with the batteries sharing in proportion."""
    count, steps = shape = len(design.batteries), design.steps
    limit_kw, efficiency = design.column("power_kw"), design.column("efficiency")
    total_kw = limit_kw.sum()
    inputs = {
        "residual_kw": cp.Parameter(steps),
        "start_kwh": cp.Parameter((count, 1)),
        "floor_kwh": cp.Parameter(shape),
        "ceiling_kwh": cp.Parameter(shape),
    }
    charge = cp.Variable(shape)
    start = cp.Variable((count, 1))  # a price may multiply a variable, but not another input
    change = cp.diff(cp.hstack([start, charge]), axis=1)
    constraints = [
        start == cp.multiply(inputs["start_kwh"], 1 / design.unit_kwh),
        charge >= cp.multiply(inputs["floor_kwh"], 1 / design.unit_kwh),
        charge <= cp.multiply(inputs["ceiling_kwh"], 1 / design.unit_kwh),
    ]
    full = design.step_h * limit_kw / design.unit_kwh  # the change at full power
    outflow = None
    if design.lossy:
        # The controller closes one direction wherever this relaxation would use both at once.
        inputs |= {"may_charge": cp.Parameter(shape), "may_discharge": cp.Parameter(shape)}
        outflow = cp.Variable(shape)
        inflow = cp.multiply(change, 1 / (full * efficiency)) + cp.multiply(outflow, efficiency**-2)
        constraints += [inflow >= 0, inflow <= inputs["may_charge"]]
        constraints += [outflow >= 0, outflow <= inputs["may_discharge"]]
        share = inflow - outflow
    else:
        constraints += [change >= -full, change <= full]
        share = cp.multiply(change, 1 / full)

    power_kw = cp.multiply(share, limit_kw)
    battery_kw = cp.sum(power_kw, axis=0)
    signals = {name: cp.Parameter(its_shape) for name, its_shape in design.signals}
    inputs |= {f"signal {name}": parameter for name, parameter in signals.items()}
    stored_kwh = cp.multiply(charge, design.unit_kwh)
    terms = Terms(power_kw, stored_kwh, inputs["residual_kw"] + battery_kw, signals)
    split = cp.sum_squares(cp.multiply(share, np.sqrt(limit_kw / total_kw)))
    if design.priced:
        # The residual load's own cost is the same for every plan, and is left out.
        inputs["price_eur_kwh"] = cp.Parameter(steps)
        own_unit = 1 / (USUAL_PRICE_EUR_KWH * total_kw * design.step_h)
        objective = own_unit * design.step_h * (inputs["price_eur_kwh"] @ battery_kw)
        objective += TIE_BREAK * design.split_weight * split
    else:
        # Each battery's curvature is then the same for any number of them, and so is OSQP's rho.
        own_unit = count / 4 / total_kw**2
        objective = cp.sum_squares(terms.grid_kw * np.sqrt(own_unit))
        objective += count / 4 * design.split_weight * split
    if design.cost is not None:
        objective += own_unit * design.cost(terms)
    if design.constraints is not None:
        constraints += design.constraints(terms)
    return Statement(cp.Problem(cp.Minimize(objective), constraints), charge, outflow, inputs)
