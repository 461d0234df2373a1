"""A battery controller in a world."""

from collections.abc import Callable
from itertools import chain
from typing import ClassVar

import numpy as np

from finestep.resamplers.core import Array

from .base import Inputs, Stepped, total

# From the step, the forecasts as (horizon, sources), and each battery's charge.
Decide = Callable[[int, Array, Array], Array]


class BatteryControl(Stepped):
    """Gives each `Battery` the power that `decide` answers. Entities count in their order.

    Its one `Forecast` takes a list of next `values` from each source, in the order in which they
    were connected. `present` has the first value of each.
    """

    models: ClassVar = {
        "Forecast": {"attrs": ["values", "present"]},
        "Battery": {"attrs": ["stored_kwh", "set_kw"]},
    }

    def set_up(self, decide: Decide) -> None:
        self._decide = decide
        self._eids: dict[str, list[str]] = {model: [] for model in self.models}

    def add(self, eid: str, model: str) -> None:
        self._eids[model].append(eid)

    def advance(self, step: int, inputs: Inputs) -> None:
        batteries, (receiver,) = self._eids["Battery"], self._eids["Forecast"]
        sent = inputs[receiver]["values"].values()
        forecasts = np.fromiter(chain(*sent), float).reshape(len(sent), -1).T
        self.outputs[receiver] = {"present": forecasts[0].copy()}
        stored_kwh = np.array([total(inputs, eid, "stored_kwh") for eid in batteries])
        set_kw = self._decide(step, forecasts, stored_kwh).tolist()
        for eid, power_kw in zip(batteries, set_kw, strict=True):
            self.outputs[eid] = {"set_kw": power_kw}
