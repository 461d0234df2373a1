"""A battery controller in a world."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from finestep.resamplers.core import Array

from .base import Inputs, Stepped, total

# From the step, the forecasts as (horizon, Forecast entities), and each battery's charge.
Decide = Callable[[int, Array, Array], Array]


class BatteryControl(Stepped):
    """Gives each `Battery` the power that `decide` answers. Entities count in their order."""

    models: ClassVar = {
        "Forecast": {"attrs": ["values"]},
        "Battery": {"attrs": ["stored_kwh", "set_kw"]},
    }

    def set_up(self, decide: Decide) -> None:
        self._decide = decide
        self._eids: dict[str, list[str]] = {model: [] for model in self.models}

    def add(self, eid: str, model: str) -> None:
        self._eids[model].append(eid)

    def advance(self, step: int, inputs: Inputs) -> None:
        batteries = self._eids["Battery"]
        sent = [each for eid in self._eids["Forecast"] for each in inputs[eid]["values"].values()]
        stored_kwh = np.array([total(inputs, eid, "stored_kwh") for eid in batteries])
        set_kw = self._decide(step, np.array(sent, float).T, stored_kwh).tolist()
        for eid, power_kw in zip(batteries, set_kw, strict=True):
            self.outputs[eid] = {"set_kw": power_kw}
