"""An AC grid with its batteries, in a world."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from finestep.mpc.battery import Battery, BatteryBank
from finestep.resamplers.core import Array

from ..grid.flow import FIGURES
from ..grid.network import Network
from ..grid.whole import WholeNet
from .base import Inputs, Stepped, total
from .battery_grid import BatteryGrid


class Grids(Stepped):
    """Copies of one network, which differ in their loads and share their batteries.

    A `Load` on a `Grid` consumes its `factor` times its powers by bus. With powers of (parts,
    buses), the factor is a list. A Load with a `profile`, a factor for each step, needs no input.

    A `Battery` follows `set_kw` as far as it can. Its `stored_kwh` is that after the step.

    A step is solved at once only if a simulator takes a Grid's outputs. `results` solves all
    steps in one batch, which is ten times faster.
    """

    models: ClassVar = {
        "Grid": {"attrs": [*FIGURES, "vm_pu"]},
        "Load": {"params": ["grid", "p_kw", "q_kvar", "profile"], "attrs": ["factor"]},
        "Battery": {
            "params": ["bus", *Battery.__dataclass_fields__],
            "attrs": ["set_kw", "p_kw", "stored_kwh"],
        },
    }
    extra: ClassVar = {"extra_methods": ["results", "factors", "battery_results"]}

    def set_up(self, network: Network | WholeNet) -> None:
        self._network = network
        self._loads: dict[str, dict[str, Array]] = {}  # by grid and load: (2, parts, buses)
        self._factors: dict[str, Any] = {}  # by load, for each step
        self._driven: list[str] = []  # the loads without a profile
        self._batteries: dict[str, Battery] = {}
        self._buses: list[int] = []
        self._log: list[tuple[Array, Array]] = []  # for each step, their power and charge

    def add(self, eid: str, model: str, **params: Any) -> None:
        adders: Any = {"Grid": self._add_grid, "Load": self._add_load, "Battery": self._add_battery}
        adders[model](eid, **params)

    def setup_done(self) -> None:
        self._bank = BatteryBank(list(self._batteries.values()), self.step_h)
        self._grids = {grid: self._built(grid) for grid in self._loads}

    def advance(self, step: int, inputs: Inputs) -> None:
        for eid in self._driven:
            self._factors[eid].append(total(inputs, eid, "factor"))
        p_kw = self._bank.follow(np.array([total(inputs, e, "set_kw") for e in self._batteries]))
        stored_kwh = self._bank.stored_kwh
        self._log.append((p_kw, stored_kwh))
        for eid, p, stored in zip(self._batteries, p_kw.tolist(), stored_kwh.tolist(), strict=True):
            self.outputs[eid] = {"p_kw": p, "stored_kwh": stored}

    def get_data(self, outputs: dict[str, list[str]]) -> Any:
        for grid in outputs.keys() & self._grids.keys():
            (flow,) = self._grids[grid].flows(*self._since(len(self._log) - 1, grid))
            (extremes,) = self._grids[grid].power_flow.figures(flow).tolist()
            figures = dict(zip(FIGURES, extremes, strict=True))
            self.outputs[grid] = figures | {"vm_pu": flow.vm_pu[0].tolist()}
        return super().get_data(outputs)

    def results(self, grid: str) -> dict[str, Array]:
        """Each of `FIGURES` for all steps so far."""
        return self._grids[grid].figures(*self._since(0, grid))

    def factors(self, load: str, first: int = 0) -> Array:
        """(steps, parts): what a Load has followed so far."""
        followed = self._factors[load][first : len(self._log)]
        return np.array(followed, float).reshape(len(followed), -1)

    def battery_results(self, first: int = 0) -> Array:
        """(steps, 2, batteries): `p_kw` and `stored_kwh` so far."""
        return np.array(self._log[first:])

    def _add_grid(self, eid: str) -> None:
        self._loads[eid] = {}

    def _add_load(
        self,
        eid: str,
        grid: str,
        p_kw: ArrayLike,
        q_kvar: ArrayLike = 0.0,
        profile: Sequence[Any] | None = None,
    ) -> None:
        self._loads[grid][eid] = np.array(np.broadcast_arrays(np.atleast_2d(p_kw), q_kvar), float)
        self._factors[eid] = [] if profile is None else profile
        if profile is None:
            self._driven.append(eid)

    def _add_battery(self, eid: str, bus: int, **figures: Any) -> None:
        self._batteries[eid] = Battery(**figures)
        self._buses.append(bus)

    def _built(self, grid: str) -> BatteryGrid:
        no_load = np.empty((2, 0, len(self._network.buses)))
        p_kw, q_kvar = np.concatenate([no_load, *self._loads[grid].values()], axis=1)
        return BatteryGrid(self._network, p_kw, q_kvar, self._buses)

    def _since(self, first: int, grid: str) -> tuple[Array, Array]:
        """The factors of a grid's loads, and the batteries' power, from the step `first` on."""
        battery_kw = self.battery_results(first)[:, 0]
        no_load = np.empty((len(battery_kw), 0))
        factors = [self.factors(load, first) for load in self._loads[grid]]
        return np.hstack([no_load, *factors]), battery_kw
