"""Real batteries, with losses."""

from typing import Any, ClassVar

from finestep.mpc.battery import Battery, energy_change_kwh, grid_power_kw

from .base import Inputs, Stepped, total


class Batteries(Stepped):
    """Follows `set_kw` as far as power and capacity allow. `stored_kwh` is that after the step.

    Keeping to `min_kwh` and `max_kwh` is the controller's job.
    """

    models: ClassVar = {
        "Battery": {
            "params": list(Battery.__dataclass_fields__),
            "attrs": ["set_kw", "p_kw", "stored_kwh"],
        }
    }

    def set_up(self) -> None:
        self._batteries: dict[str, Battery] = {}

    def add(self, eid: str, model: str, **figures: Any) -> None:
        self._batteries[eid] = Battery(**figures)
        self.outputs[eid] = {"stored_kwh": self._batteries[eid].stored_kwh}

    def advance(self, step: int, inputs: Inputs) -> None:
        for eid, battery in self._batteries.items():
            before_kwh = self.outputs[eid]["stored_kwh"]
            p_kw = min(max(total(inputs, eid, "set_kw"), -battery.power_kw), battery.power_kw)
            free_kwh = before_kwh + float(energy_change_kwh(p_kw, battery.efficiency, self.step_h))
            stored_kwh = min(max(free_kwh, 0.0), battery.capacity_kwh)
            if stored_kwh != free_kwh:
                p_kw = float(
                    grid_power_kw(stored_kwh - before_kwh, battery.efficiency, self.step_h)
                )
            self.outputs[eid] = {"p_kw": p_kw, "stored_kwh": stored_kwh}
