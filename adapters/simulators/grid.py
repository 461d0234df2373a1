"""An AC grid in a world."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from finestep.resamplers.core import Array

from ..grid.flow import FIGURES, Flow
from ..grid.network import Network
from ..grid.whole import WholeNet
from .base import Inputs, Stepped, total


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
    extra: ClassVar = {"extra_methods": ["results", "factors"]}

    def set_up(self, network: Network | WholeNet) -> None:
        self._network, self._steps = network, 0
        self._grids: dict[str, tuple[Any, dict[str, Array]]] = {}  # flow, and loads of (2, buses)
        self._profiles: dict[str, Sequence[float]] = {}
        self._received: dict[str, array[float]] = {}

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
            self._grids[eid] = self._network.power_flow(), {}
            return
        self._grids[grid][1][eid] = np.array([p_kw, q_kvar or np.zeros(len(p_kw))], float)
        if profile is None:
            self._received[eid] = array("d")
        else:
            self._profiles[eid] = profile

    def advance(self, step: int, inputs: Inputs) -> None:
        self._steps += 1
        for eid, factors in self._received.items():
            factors.append(total(inputs, eid, "factor"))

    def get_data(self, outputs: dict[str, list[str]]) -> Any:
        data = {}
        for grid, attrs in outputs.items():
            (flow,) = self._solve(grid, self._steps - 1)
            known = dict(zip(FIGURES, self._grids[grid][0].figures(flow)[0], strict=True))
            data[grid] = {a: (known | {"vm_pu": flow.vm_pu[0]})[a].tolist() for a in attrs}
        return data

    def results(self, grid: str) -> dict[str, list[float]]:
        """Each of `FIGURES` for all steps so far."""
        solved = np.vstack([self._grids[grid][0].figures(flow) for flow in self._solve(grid, 0)])
        return dict(zip(FIGURES, solved.T.tolist(), strict=True))

    def factors(self, load: str, first: int = 0) -> Sequence[float]:
        """What a Load has followed so far."""
        return (self._received if load in self._received else self._profiles)[load][
            first : self._steps
        ]

    def _solve(self, grid: str, first: int) -> Iterator[Flow]:
        flow, loads = self._grids[grid]
        factors = np.column_stack([self.factors(load, first) for load in loads])
        return flow.batches(factors, *np.stack(list(loads.values()), axis=1))
