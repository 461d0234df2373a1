"""A battery, and what a plan for several of them looks like."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Battery:
    """A battery. Its power is measured at the grid side, and is positive when charging.

    Args:
        capacity_kwh: Its size.
        power_kw: Its highest power, in either direction.
        stored_kwh: Its charge now.
        min_kwh: The least charge that a plan may leave.
        efficiency: Of charging, and again of discharging; above 0 and up to 1.
        max_kwh: The most charge that a plan may reach. By default, the capacity.

    Examples:
        >>> Battery(capacity_kwh=10, power_kw=3, stored_kwh=5).top_kwh
        10
    """

    capacity_kwh: float
    power_kw: float
    stored_kwh: float = 0.0
    min_kwh: float = 0.0
    efficiency: float = 1.0
    max_kwh: float | None = None

    def __post_init__(self) -> None:
        needs = {
            "capacity_kwh above 0": 0 < self.capacity_kwh < math.inf,
            "power_kw above 0": 0 < self.power_kw < math.inf,
            "stored_kwh from 0 to capacity_kwh": 0 <= self.stored_kwh <= self.capacity_kwh,
            "0 <= min_kwh <= max_kwh <= capacity_kwh": (
                0 <= self.min_kwh <= self.top_kwh <= self.capacity_kwh
            ),
            "an efficiency above 0 and up to 1, not a percentage": 0 < self.efficiency <= 1,
        }
        if unmet := [need for need, met in needs.items() if not met]:
            raise ValueError(f"{self} needs {' and '.join(unmet)}. Correct its figures.")

    @property
    def top_kwh(self) -> float:
        """The most charge that a plan may reach."""
        return self.capacity_kwh if self.max_kwh is None else self.max_kwh


@dataclass(frozen=True)
class Plan:
    """What `plan` and `Controller.plan` return.

    Attributes:
        power_kw: Of (batteries, steps). Positive power charges.
        stored_kwh: Of (batteries, steps), at the end of each step.
        shortfall_kwh: For each battery, how much of `final_kwh` cannot be reached.

    Examples:
        >>> from finestep.mpc import plan
        >>> plan([0, 0], [Battery(10, 4)], final_kwh=3).shortfall_kwh.tolist()
        [1.0]
    """

    power_kw: Array
    stored_kwh: Array
    shortfall_kwh: Array


def energy_change_kwh(power_kw: Array, efficiency: Array, step_h: float) -> Array:
    """What a power at the grid side adds to the store."""
    return step_h * np.where(power_kw > 0, power_kw * efficiency, power_kw / efficiency)


def grid_power_kw(change_kwh: Array, efficiency: Array, step_h: float) -> Array:
    """The inverse of `energy_change_kwh`."""
    return energy_change_kwh(change_kwh, 1 / efficiency, 1 / step_h)


class BatteryBank:
    """Real batteries, with losses. Keeping to `min_kwh` and `max_kwh` is a controller's job."""

    def __init__(self, batteries: Sequence[Battery], step_h: float) -> None:
        self._step_h = step_h
        self.stored_kwh = np.array([battery.stored_kwh for battery in batteries], float)
        self._capacity_kwh = np.array([battery.capacity_kwh for battery in batteries], float)
        self._power_kw = np.array([battery.power_kw for battery in batteries], float)
        self._efficiency = np.array([battery.efficiency for battery in batteries], float)

    def follow(self, set_kw: Array) -> Array:
        """Run for a step. Returns the powers, which are `set_kw` as far as the batteries allow."""
        power_kw, before_kwh = set_kw.clip(-self._power_kw, self._power_kw), self.stored_kwh
        unlimited_kwh = before_kwh + energy_change_kwh(power_kw, self._efficiency, self._step_h)
        self.stored_kwh = unlimited_kwh.clip(0.0, self._capacity_kwh)
        if (self.stored_kwh == unlimited_kwh).all():
            return power_kw
        return grid_power_kw(self.stored_kwh - before_kwh, self._efficiency, self._step_h)
