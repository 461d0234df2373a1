"""A battery, and what a plan for several of them looks like."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Battery:
    """Power is measured at the grid side, and is positive when charging."""

    capacity_kwh: float
    power_kw: float
    stored_kwh: float = 0.0
    min_kwh: float = 0.0
    efficiency: float = 1.0  # each way
    max_kwh: float | None = None  # the capacity, if None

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
        return self.capacity_kwh if self.max_kwh is None else self.max_kwh


@dataclass(frozen=True)
class Plan:
    power_kw: Array  # (batteries, steps)
    stored_kwh: Array  # (batteries, steps), at the end of each step
    shortfall_kwh: Array  # (batteries,): how much of `final_kwh` cannot be reached


def energy_change_kwh(power_kw: Any, efficiency: Any, step_h: float) -> Any:
    """What a power at the grid side adds to the store."""
    return step_h * np.where(power_kw > 0, power_kw * efficiency, power_kw / efficiency)


def grid_power_kw(change_kwh: Any, efficiency: Any, step_h: float) -> Any:
    """The inverse of `energy_change_kwh`."""
    return energy_change_kwh(change_kwh, 1 / efficiency, 1 / step_h)
