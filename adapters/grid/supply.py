"""Which parts of a pandapower net have a supply."""

from typing import Any

import pandas as pd

from finestep.resamplers import InputError


def supplied(net: Any, table: str) -> pd.DataFrame:
    """The rows of `table`, such as "load", that are in service at a bus with a path to a slack."""
    rows = net[table]
    return rows[rows.in_service.astype(bool) & rows.bus.isin(supplied_buses(net))]


def supplied_buses(net: Any) -> list[int]:
    from pandapower.topology import create_nxgraph, unsupplied_buses

    # The graph lacks buses that are out of service. A DC line gives no voltage to an island.
    graph = create_nxgraph(net, include_dclines=False)
    dead = unsupplied_buses(net, graph)
    if len(dead) == len(graph):
        raise InputError(
            "pandapower cannot solve this grid, as no bus has a supply. Give it an external grid "
            "that is in service."
        )
    return [bus for bus in graph if bus not in dead]
