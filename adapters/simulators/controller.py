"""The battery controller in a world."""

from typing import Any, ClassVar

import numpy as np

from finestep.mpc import Battery, Controller

from .base import Inputs, Stepped, total


class BatteryControl(Stepped):
    """Plans for the sum of all `Load` forecasts, and gives each `Battery` its first step.

    A Load consumes `p_kw` times its `forecast`, whose last value stands for any that it lacks.
    """

    models: ClassVar = {
        "Load": {"params": ["p_kw"], "attrs": ["forecast"]},
        "Battery": {
            "params": list(Battery.__dataclass_fields__),
            "attrs": ["stored_kwh", "set_kw"],
        },
    }

    def set_up(self, horizon: int = 96, **options: Any) -> None:
        """`options` are those of `Controller`."""
        self._horizon, self._options = horizon, options
        self._loads_kw: dict[str, float] = {}
        self._batteries: dict[str, Battery] = {}

    def add(self, eid: str, model: str, p_kw: float = 1.0, **figures: Any) -> None:
        if model == "Load":
            self._loads_kw[eid] = p_kw
        else:
            self._batteries[eid] = Battery(**figures)

    def setup_done(self) -> None:
        batteries = list(self._batteries.values())
        self._controller = Controller(batteries, self._horizon, step_h=self.step_h, **self._options)

    def advance(self, step: int, inputs: Inputs) -> None:
        residual_kw = np.zeros(self._horizon)
        for eid, p_kw in self._loads_kw.items():
            for forecast in inputs[eid]["forecast"].values():
                padded = forecast + forecast[-1:] * (self._horizon - len(forecast))
                residual_kw += p_kw * np.fromiter(padded, float, self._horizon)
        stored_kwh = [total(inputs, eid, "stored_kwh") for eid in self._batteries]
        set_kw = self._controller.plan(residual_kw, stored_kwh).power_kw[:, 0].tolist()
        for eid, power_kw in zip(self._batteries, set_kw, strict=True):
            self.outputs[eid] = {"set_kw": power_kw}
