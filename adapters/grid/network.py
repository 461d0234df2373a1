"""A pandapower net as plain arrays, and its fast AC power flow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from power_grid_model import (
    ComponentType,
    DatasetType,
    LoadGenType,
    PowerGridModel,
    initialize_array,
)
from power_grid_model.errors import PowerGridError

from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from .flow import Flow, PowerFlow
from .pandapower_internals import solved_case

_MODELLED = {"bus", "line", "trafo", "ext_grid", "load", "sgen", "storage"}


class NotModelledError(InputError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The fast power flow has no {what}.")


def unmodelled_tables(net: Any) -> set[str]:
    """The net's tables, such as "shunt", with an element in service that `Network` lacks."""
    return {
        name
        for name in net.keys() - _MODELLED
        if "in_service" in getattr(net[name], "columns", ()) and net[name].in_service.any()
    }


@dataclass(frozen=True)
class Network:
    """Branches are pandapower's own π models, so that both solve the same equations."""

    buses: Array  # pandapower's index of each bus
    nodes: Array  # the node of each bus; buses that a switch joins share one
    node_kv: Array
    ends: Array  # (branches, 2): nodes
    series_ohm: Array  # (branches, 2): r and x, on the second side
    shunt_s: Array  # (branches, 2): g and b
    ratio: Array  # (branches, 2): off-nominal size, and shift in radians
    rated_a: Array  # (branches, 2): at each end
    is_transformer: Array
    rows: Array  # by branch: its place among the net's lines and then its transformers
    sources: Array  # (sources, 3): node, voltage in pu, angle in radians

    @classmethod
    def of(cls, net: Any) -> Network:
        """The lines, transformers and switches of a pandapower net. Its loads are not taken."""
        import pandapower
        from pandapower.pypower import idx_brch as branch
        from pandapower.pypower import idx_bus

        if lacking := unmodelled_tables(net):
            raise NotModelledError(min(lacking))
        if net.load.filter(like="const_").any(axis=None):
            raise NotModelledError("load that depends on its voltage")
        try:
            pandapower.runpp(net, calculate_voltage_angles=True, numba=False)
        except (UserWarning, pandapower.LoadflowNotConverged) as error:
            raise InputError(f"pandapower cannot solve this grid ({error}). Correct it.") from error
        case, node_of_bus = solved_case(net)
        node_kv = case["bus"][:, idx_bus.BASE_KV]
        line, trafo = net.line, net.trafo
        line_a = (line.max_i_ka * line.df * line.parallel).to_numpy()[:, None] * [1e3, 1e3]
        trafo_kva = (trafo.sn_mva * trafo.df * trafo.parallel).to_numpy()[:, None] * 1e3
        rated_a = np.vstack([line_a, trafo_kva / trafo[["vn_hv_kv", "vn_lv_kv"]] / np.sqrt(3)])
        if len(rated_a) != len(case["branch"]):
            raise NotModelledError("switch with an impedance")
        # pandapower marks the buses that it leaves out, and not the branches that lead to them.
        dead = case["bus"][:, idx_bus.BUS_TYPE] == idx_bus.NONE
        live = ~dead[case["branch"].real[:, [branch.F_BUS, branch.T_BUS]].astype(int)].any(1)
        live &= case["branch"][:, branch.BR_STATUS].real > 0
        if not live.any():
            raise InputError("This grid supplies no line and no transformer. Add one.")
        rows = case["branch"].real[live]
        ends = rows[:, [branch.F_BUS, branch.T_BUS]].astype(np.int32)
        base_ohm = node_kv[ends[:, 1:]] ** 2 / case["baseMVA"]
        grids = net.ext_grid[net.ext_grid.in_service]
        return cls(
            net.bus.index.to_numpy(),
            node_of_bus[net.bus.index],
            node_kv,
            ends,
            rows[:, [branch.BR_R, branch.BR_X]] * base_ohm,
            rows[:, [branch.BR_G, branch.BR_B]] / base_ohm,
            np.c_[rows[:, branch.TAP], np.radians(rows[:, branch.SHIFT])],
            rated_a[live],
            (np.arange(len(live)) >= len(line))[live],
            np.flatnonzero(live),
            np.c_[node_of_bus[grids.bus], grids.vm_pu, np.radians(grids.va_degree)],
        )

    def power_flow(self) -> FastFlow:
        return FastFlow(self)


class FastFlow(PowerFlow):
    def __init__(self, network: Network) -> None:
        self.network, self.is_transformer = network, network.is_transformer
        self.fed = np.isin(network.nodes, network.sources[:, 0])
        sizes = [len(network.node_kv), len(network.ends), len(network.sources), len(network.buses)]
        ids = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        slack, size, angle = network.sources.T
        columns: dict[Any, dict[str, Any]] = {
            ComponentType.node: {"u_rated": network.node_kv * 1e3},
            ComponentType.generic_branch: {
                **dict(zip(("from_node", "to_node"), network.ends.T, strict=True)),
                **dict(zip(("r1", "x1"), network.series_ohm.T, strict=True)),
                **dict(zip(("g1", "b1"), network.shunt_s.T, strict=True)),
                **dict(zip(("k", "theta"), network.ratio.T, strict=True)),
                "from_status": 1,
                "to_status": 1,
            },
            # pandapower's external grid has no impedance, which a huge short-circuit power gives.
            ComponentType.source: {
                "node": slack, "status": 1, "u_ref": size, "u_ref_angle": angle, "sk": 1e20
            },
            ComponentType.sym_load: {
                "node": network.nodes, "status": 1, "type": LoadGenType.const_power,
                "p_specified": 0, "q_specified": 0,
            },
        }  # fmt: skip
        data = {}
        for (component, values), own in zip(columns.items(), ids, strict=True):
            data[component] = initialize_array(DatasetType.input, component, len(own))
            for name, value in {"id": own, **values}.items():
                data[component][name] = value
        self._model = PowerGridModel(data)

    def _attempt(self, p_kw: Array, q_kvar: Array) -> Flow | None:
        loads = {"p_specified": p_kw * 1e3, "q_specified": q_kvar * 1e3}
        wanted = {
            ComponentType.node: ["u_pu"],
            ComponentType.generic_branch: ["i_from", "i_to", "p_from"],
        }
        try:
            result = self._model.calculate_power_flow(
                update_data={ComponentType.sym_load: loads},
                output_component_types=wanted,  # type: ignore[arg-type]
            )
        except PowerGridError:
            return None
        branches, rated = result[ComponentType.generic_branch], self.network.rated_a
        loading = np.maximum(branches["i_from"] / rated[:, 0], branches["i_to"] / rated[:, 1])
        vm_pu = result[ComponentType.node]["u_pu"][:, self.network.nodes]
        return Flow(np.where(vm_pu > 0, vm_pu, np.nan), 100 * loading, branches["p_from"] >= 0)
