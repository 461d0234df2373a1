"""pandapower's own power flow, for the grids that the fast one cannot model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from finestep.resamplers.core import Array

from .flow import Flow, PowerFlow
from .network import unmodelled_tables

_BRANCHES = {"line": "p_from_mw", "trafo": "p_hv_mw", "trafo3w": "p_hv_mw"}
# With no other elements than these, pandapower can keep its matrices from one state to the next,
# which takes a third of the time.
_RECYCLABLE = {"shunt", "gen", "trafo3w", "impedance"}
_ONLY_POWERS_CHANGE = {"bus_pq": True, "trafo": False, "gen": False}


@dataclass(frozen=True)
class WholeNet:
    """A pandapower net whose loads and generators stand at zero power."""

    json: str
    buses: Array
    reason: str  # why the fast power flow will not do

    def power_flow(self) -> PandapowerFlow:
        import pandapower

        return PandapowerFlow(pandapower.from_json_string(self.json))


class PandapowerFlow(PowerFlow):
    """Solves state after state, so that tap changers and other controllers keep their position."""

    def __init__(self, net: Any) -> None:
        import pandapower

        self._net = net
        # Generators, as more loads would dilute a bus's dependence on its voltage.
        self._own = pandapower.create_sgens(net, net.bus.index, 0.0)
        self._controlled = bool(net.controller.in_service.any())
        self._recyclable = unmodelled_tables(net) <= _RECYCLABLE and net.dcline.empty
        self._has_solution = False  # of the state before, to start from
        self.fed = net.bus.index.isin(net.ext_grid.bus[net.ext_grid.in_service])
        self.is_transformer = np.repeat(
            [name != "line" for name in _BRANCHES], [len(net[name]) for name in _BRANCHES]
        )

    def _attempt(self, p_kw: Array, q_kvar: Array) -> Flow | None:
        import pandapower

        net, states = self._net, []
        for p, q in zip(p_kw, q_kvar, strict=True):
            net.sgen.loc[self._own, ["p_mw", "q_mvar"]] = np.c_[p, q] / -1e3
            recycle = _ONLY_POWERS_CHANGE if self._recyclable and self._has_solution else None
            try:
                pandapower.runpp(net, numba=False, run_control=self._controlled, recycle=recycle)
            except pandapower.ppException:
                self._has_solution = False
                return None
            self._has_solution = True
            results = [(net[f"res_{name}"], power) for name, power in _BRANCHES.items()]
            states.append(
                (
                    net.res_bus.vm_pu.to_numpy(copy=True),
                    np.concatenate([table.loading_percent for table, _ in results]),
                    np.concatenate([table[power] for table, power in results]) >= 0,
                )
            )
        return Flow(*map(np.array, zip(*states, strict=True)))
