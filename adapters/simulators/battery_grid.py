"""A network with its loads and batteries, solved for many steps at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from finestep.resamplers.core import Array

from ..grid.flow import FIGURES, Flow
from ..grid.network import Network
from ..grid.whole import WholeNet


class BatteryGrid:
    """Its methods take the loads' `factors` of (steps, loads), and the batteries' power.

    Args:
        network: The lines and transformers.
        p_kw: Of (loads, buses): what each load consumes at a factor of 1.
        q_kvar: Likewise.
        battery_buses: Where each battery stands.
    """

    def __init__(
        self,
        network: Network | WholeNet,
        p_kw: ArrayLike,
        q_kvar: ArrayLike,
        battery_buses: ArrayLike,
    ) -> None:
        self.power_flow = network.power_flow()
        at_bus = (network.buses == np.asarray(battery_buses)[:, None]).astype(float)
        self._p_kw = np.vstack([p_kw, at_bus])
        self._q_kvar = np.vstack([q_kvar, np.zeros_like(at_bus)])

    def flows(self, factors: Array, battery_kw: Array) -> Iterator[Flow]:
        """The state in every step, in batches."""
        steps = np.ascontiguousarray(np.hstack([factors, battery_kw]))
        return self.power_flow.batches(steps, self._p_kw, self._q_kvar)

    def figures(self, factors: Array, battery_kw: Array) -> dict[str, Array]:
        """Each of `FIGURES` in every step."""
        batches = [self.power_flow.figures(flow) for flow in self.flows(factors, battery_kw)]
        return dict(zip(FIGURES, np.vstack(batches).T, strict=True))
