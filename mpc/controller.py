"""The receding-horizon battery controller."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .battery import Array, Battery, Plan, grid_power_kw
from .directions import best_directions
from .program import Program, compile_problem
from .solver import Solver
from .statement import Constraints, ControlDesign, Cost, Statement, state

MAX_SIZE = 2_000_000  # batteries times steps; a year of quarters for 40 batteries is 1.4 million
_BOTH_WAYS = 1e-4  # of full power: below this, using both directions is solver noise


class Controller:
    """Plans over `steps` steps of `step_h` hours, again and again, from one set-up.

    It minimises the squared grid power or, if `priced`, the cost of energy. Its method `plan`
    takes the residual load and each battery's charge, and the signals if there are any.

    Args:
        batteries: Those to plan together.
        steps: How many steps each plan looks ahead.
        step_h: The length of a step, in hours.
        split_weight: The weight of a small cost on each battery's squared power, which makes the
            split between batteries unique. Under prices it only breaks ties.
        priced: Whether each plan gets prices, and minimises the cost of energy.
        cost: A function of `Terms` that adds to the objective, in kW² or, under prices, in €.
        constraints: A function of `Terms` that gives a list of further linear constraints.
        signals: The names and shapes of further inputs that those two use.
        tolerance: Of OSQP, which solves large problems.

    Examples:
        >>> controller = Controller([Battery(10, 3)], steps=2, split_weight=0)
        >>> controller.plan([-2, 2], stored_kwh=[0]).power_kw.round(3).tolist()
        [[2.0, -2.0]]
    """

    def __init__(
        self,
        batteries: Sequence[Battery],
        steps: int = 96,
        *,
        step_h: float = 0.25,
        split_weight: float = 0.05,
        priced: bool = False,
        cost: Cost | None = None,
        constraints: Constraints | None = None,
        signals: Mapping[str, tuple[int, ...]] | None = None,
        tolerance: float = 5e-6,
    ) -> None:
        if not 0 < len(batteries) * steps <= MAX_SIZE:
            raise ValueError(
                f"{len(batteries)} batteries over {steps} steps cannot be planned. Give at least "
                f"one of each, and at most {MAX_SIZE:,} in their product."
            )
        if not (0 < step_h < np.inf and 0 <= split_weight < np.inf):
            raise ValueError("step_h must be above 0 and split_weight at least 0. Correct them.")
        shapes = tuple((signals or {}).items())
        design = ControlDesign(
            tuple(batteries), steps, step_h, split_weight, priced, cost, constraints, shapes
        )
        # A user's function may answer differently next time, so only the plain problem is kept.
        plain = cost is None and constraints is None
        build = _compile if plain else _compile.__wrapped__
        self._statement, program = build(design)
        self._solver = Solver(program, tolerance, well_scaled=plain, nearly_linear=priced)
        self._design = design
        self._unit_kwh = design.unit_kwh
        self._efficiency, self._power_kw = design.column("efficiency"), design.column("power_kw")
        self._min_kwh, self._top_kwh = design.column("min_kwh"), design.column("top_kwh")
        self._capacity_kwh = design.column("capacity_kwh")
        # The most that each store can have gained and lost by the end of each step.
        self._gain_kwh = step_h * self._power_kw * self._efficiency * np.arange(1, steps + 1)
        self._loss_kwh = self._gain_kwh / self._efficiency**2

    def plan(
        self,
        residual_kw: ArrayLike,
        stored_kwh: ArrayLike | None = None,
        *,
        price_eur_kwh: ArrayLike | None = None,
        final_kwh: ArrayLike | None = None,
        signals: Mapping[str, ArrayLike] | None = None,
    ) -> Plan:
        """Plan for the residual load (load minus generation) of the next steps.

        Args:
            residual_kw: A value for each step.
            stored_kwh: Each battery's charge now. By default, its own `stored_kwh`.
            price_eur_kwh: For each step, if the controller is `priced`.
            final_kwh: The least charge that each battery should end with.
            signals: The values of the controller's signals, by name.

        Returns:
            The `Plan`. In a closed loop, apply its first step and then plan again.
        """
        design = self._design
        if design.priced != (price_eur_kwh is not None):
            raise ValueError("Give price_eur_kwh to a Controller with priced=True, and only then.")
        given = design.column("stored_kwh")[:, 0] if stored_kwh is None else stored_kwh
        start_kwh = _checked("stored_kwh", given, len(design.batteries), "battery")[:, None]
        if np.minimum(start_kwh, self._capacity_kwh - start_kwh).min() < 0:
            raise ValueError(f"stored_kwh {given} is not from 0 to the capacity. Check its unit.")
        floor_kwh, ceiling_kwh, shortfall_kwh = self._corridor(start_kwh, final_kwh)
        inputs = {
            "residual_kw": _checked("residual_kw", residual_kw, design.steps, "step"),
            "start_kwh": start_kwh,
            "floor_kwh": floor_kwh,
            "ceiling_kwh": ceiling_kwh,
        }
        if price_eur_kwh is not None:
            inputs["price_eur_kwh"] = _checked("price_eur_kwh", price_eur_kwh, design.steps, "step")
        for name, shape in design.signals:
            values = np.asarray((signals or {}).get(name, np.nan), float)
            if values.shape != shape or not np.isfinite(values).all():
                raise ValueError(f"Give the signal {name!r} as finite numbers of shape {shape}.")
            inputs[f"signal {name}"] = values
        planned_kwh = self._solve(inputs) * self._unit_kwh

        # The solver is only nearly feasible. Make the path keep its limits exactly.
        path = planned_kwh.clip(floor_kwh, ceiling_kwh)
        path = np.minimum.accumulate(np.minimum(path - self._gain_kwh, start_kwh), axis=1)
        path = np.maximum(path + self._gain_kwh + self._loss_kwh, start_kwh)
        path = (np.maximum.accumulate(path, axis=1) - self._loss_kwh).clip(floor_kwh, ceiling_kwh)
        change_kwh = path - np.concatenate([start_kwh, path[:, :-1]], axis=1)
        power_kw = change_kwh / design.step_h
        if self._statement.outflow is not None:
            power_kw = grid_power_kw(change_kwh, self._efficiency, design.step_h)
        return Plan(power_kw.clip(-self._power_kw, self._power_kw), path, shortfall_kwh)

    def _corridor(self, start_kwh: Array, final_kwh: ArrayLike | None) -> tuple[Array, ...]:
        """Limits that can always be met: a battery outside its own returns at full power."""
        fullest_kwh = start_kwh + self._gain_kwh
        floor_kwh = np.minimum(self._min_kwh, fullest_kwh)
        ceiling_kwh = np.maximum(self._top_kwh, start_kwh - self._loss_kwh)
        if final_kwh is None:
            return floor_kwh, ceiling_kwh, np.zeros(len(start_kwh))
        wanted_kwh = _checked("final_kwh", final_kwh, len(start_kwh), "battery")
        target_kwh = np.minimum(wanted_kwh, np.minimum(fullest_kwh, ceiling_kwh)[:, -1])
        approach_kwh = target_kwh[:, None] - (self._gain_kwh[:, -1:] - self._gain_kwh)
        floor_kwh = np.maximum(floor_kwh, approach_kwh).clip(max=ceiling_kwh)
        return floor_kwh, ceiling_kwh, wanted_kwh - target_kwh

    def _solve(self, inputs: dict[str, Array]) -> Array:
        """The stored energy in the statement's unit, with one direction in every step."""
        statement, program = self._statement, self._solver.program
        if statement.outflow is None:
            return program.read(self._solver.solve(inputs, advanced=True), statement.charge)
        may_charge, may_discharge = np.ones((2, *statement.charge.shape))
        inputs |= {"may_charge": may_charge, "may_discharge": may_discharge}
        advanced = True
        while True:  # at most three rounds
            solution = self._solver.solve(inputs, advanced)
            charge = program.read(solution, statement.charge)
            change = np.diff(charge, prepend=inputs["start_kwh"] / self._unit_kwh)
            change *= self._unit_kwh / (self._design.step_h * self._power_kw)
            outflow = program.read(solution, statement.outflow)
            wasted = np.minimum(outflow, change + outflow / self._efficiency) > _BOTH_WAYS
            both_open = (may_charge * may_discharge > 0) & (self._efficiency < 1)
            wasted &= both_open
            if not wasted.any():
                return charge
            # Waste that has only moved to other steps would go on doing so, round after round.
            closing, charging = wasted if advanced else both_open, change >= 0
            # Under negative prices, the best plan takes turns in charging and discharging.
            paid = np.broadcast_to(inputs.get("price_eur_kwh", 0.0) < 0, wasted.shape)
            if advanced and (wasted & paid).any():
                best = best_directions(program, inputs, program.slope(inputs, solution), paid)
                if best is not None:
                    closing, charging = paid, best
            may_discharge[closing & charging] = 0
            may_charge[closing & ~charging] = 0
            advanced = False


def plan(
    residual_kw: ArrayLike,
    batteries: Sequence[Battery],
    price_eur_kwh: ArrayLike | None = None,
    final_kwh: ArrayLike | None = None,
    split_weight: float = 0.05,
    **options: Any,
) -> Plan:
    """Plan once, over as many steps as `residual_kw` has.

    Args:
        residual_kw: Load minus generation, in each step.
        batteries: Those to plan together.
        price_eur_kwh: For each step. With it, the plan minimises the cost of energy, and without
            it the squared grid power.
        final_kwh: The least charge that each battery should end with.
        split_weight: As for `Controller`.
        options: Further ones of `Controller`, such as `step_h`, `cost` and `constraints`.

    Returns:
        The `Plan`.

    Examples:
        >>> plan([2, 6, 8, 4], [Battery(10, 3, 1)], split_weight=0).power_kw.round(2).tolist()
        [[1.67, -2.33, -3.0, -0.33]]
    """
    options.setdefault("tolerance", 1e-9)  # one solve can afford it
    controller = Controller(
        batteries,
        np.size(residual_kw),
        split_weight=split_weight,
        priced=price_eur_kwh is not None,
        **options,
    )
    return controller.plan(residual_kw, price_eur_kwh=price_eur_kwh, final_kwh=final_kwh)


@lru_cache(maxsize=4)
def _compile(design: ControlDesign) -> tuple[Statement, Program]:
    statement = state(design)
    return statement, compile_problem(statement.problem, statement.inputs, design.steps)


def _checked(name: str, values: ArrayLike, count: int, each: str) -> Array:
    """`values` as `count` finite numbers; one number stands for all."""
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers ({error}). Correct it.") from error
    if numbers.shape not in ((), (count,)):
        raise ValueError(f"{name} has {numbers.size} values. Give {count}, one for each {each}.")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} holds NaN or infinity. Fill its gaps before planning.")
    return numbers if numbers.ndim else np.full(count, numbers)
