"""Real batteries, with losses."""

from typing import Any, ClassVar

import numpy as np

from finestep.mpc.battery import Battery, BatteryBank
from finestep.resamplers.core import Array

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
    extra: ClassVar = {"extra_methods": ["results"]}

    def set_up(self) -> None:
        self._batteries: list[Battery] = []
        self._log: list[tuple[Array, Array]] = []

    def add(self, eid: str, model: str, **figures: Any) -> None:
        self._batteries.append(Battery(**figures))

    def setup_done(self) -> None:
        self._bank = BatteryBank(self._batteries, self.step_h)

    def advance(self, step: int, inputs: Inputs) -> None:
        p_kw = self._bank.follow(np.array([total(inputs, eid, "set_kw") for eid in self.outputs]))
        stored_kwh = self._bank.stored_kwh
        self._log.append((p_kw, stored_kwh))
        for eid, p, stored in zip(self.outputs, p_kw.tolist(), stored_kwh.tolist(), strict=True):
            self.outputs[eid] = {"p_kw": p, "stored_kwh": stored}

    def results(self) -> Array:
        """(steps, 2, batteries): `p_kw` and `stored_kwh` so far."""
        return np.array(self._log)
