"""An AC grid in a world."""

from array import array
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from finestep.resamplers.task import Array

from ..grid.network import Network, PowerFlow
from .base import Inputs, Stepped, total

FIGURES = ["vm_min_pu", "vm_max_pu", "transformer_percent", "line_percent"]


class Grids(Stepped):
    """Copies of one network. A `Load` on a `Grid` consumes `factor` times its powers by bus.

    A Load with a `profile`, a factor for each step, needs no input.
    A step is solved at once only if a simulator takes a Grid's outputs. `results` solves all
    steps in one batch, which is ten times faster.
    """

    models: ClassVar = {
        "Grid": {"attrs": [*FIGURES, "vm_pu"]},
        "Load": {"params": ["grid", "p_kw", "q_kvar", "profile"], "attrs": ["factor"]},
    }
    extra: ClassVar = {"extra_methods": ["results"]}

    def set_up(self, network: Network) -> None:
        self._flow = PowerFlow(network)
        self._loads: dict[str, dict[str, Array]] = {}  # by grid and load: (2, buses)
        self._profiles: dict[str, Sequence[float]] = {}
        self._factors: dict[str, array[float]] = {}

    def add(
        self,
        eid: str,
        model: str,
        grid: str = "",
        p_kw: Sequence[float] = (),
        q_kvar: Sequence[float] | None = None,
        profile: Sequence[float] | None = None,
    ) -> None:
        if model == "Grid":
            self._loads[eid], self._factors[eid] = {}, array("d")
        else:
            self._loads[grid][eid] = np.array([p_kw, q_kvar or np.zeros(len(p_kw))], float)
        if profile is not None:
            self._profiles[eid] = profile

    def advance(self, step: int, inputs: Inputs) -> None:
        own = self._profiles
        for grid, loads in self._loads.items():
            self._factors[grid].extend(
                [own[eid][step] if eid in own else total(inputs, eid, "factor") for eid in loads]
            )

    def get_data(self, outputs: dict[str, list[str]]) -> Any:
        latest = {grid: self._solve(grid, slice(-1, None)) for grid in outputs}
        return {grid: {a: latest[grid][a][0].tolist() for a in outputs[grid]} for grid in outputs}

    def results(self, grid: str) -> dict[str, list[float]]:
        """Each of `FIGURES` for all steps so far."""
        solved = self._solve(grid, slice(None))
        return {figure: solved[figure].tolist() for figure in FIGURES}

    def _solve(self, grid: str, steps: slice) -> dict[str, Array]:
        powers = np.array(list(self._loads[grid].values()))
        factors = np.frombuffer(self._factors[grid]).reshape(-1, len(powers))[steps]
        flow = self._flow.solve(factors @ powers[:, 0], factors @ powers[:, 1])
        network = self._flow.network
        # The external grid's voltage is given, and an unsupplied bus has none.
        counted = ~np.isin(network.nodes, network.sources[:, 0]) & (flow.vm_pu[0] > 0)
        return {
            "vm_pu": flow.vm_pu,
            "vm_min_pu": flow.vm_pu[:, counted].min(1),
            "vm_max_pu": flow.vm_pu[:, counted].max(1),
            "transformer_percent": flow.loading_percent[:, network.is_transformer].max(
                1, initial=0
            ),
            "line_percent": flow.loading_percent[:, ~network.is_transformer].max(1, initial=0),
        }
