"""The buses, lines and transformers of a net: their names, their limits and their links."""

from typing import Any

import pandas as pd

from ..grid.sensitivity import LOADING_PERCENT, VOLTAGE_PU
from ..grid.supply import supplied_buses

LOADING, HIGHEST, LOWEST = "max_loading_percent", "vm_max_pu", "vm_min_pu"
# In the order of a power flow's results.
_BRANCH_BUSES = {
    "line": ["from_bus", "to_bus"],
    "trafo": ["hv_bus", "lv_bus"],
    "trafo3w": ["hv_bus", "mv_bus", "lv_bus"],
}
_NO_LIMITS = [0.0, 2.0]  # what pandapower fills in for an element that states none


def names_of(net: Any, element: str) -> pd.Series:
    """The names in one of the net's tables, with "line 3" for an element that has none."""
    table = net[element]
    names = [
        f"{element} {index}" if pd.isna(name) or not str(name).strip() else str(name)
        for index, name in table["name"].items()
    ]
    return pd.Series(names, table.index, object)


def watched_of(
    net: Any, voltage_pu: tuple[float, float] | None, loading_percent: float | None
) -> pd.DataFrame:
    """A row for each branch's loading, then each bus's highest and then its lowest voltage.

    Its columns are `element`, `index`, `name`, `figure`, `limit`, whether it is `live`, and the
    `sign` that makes the figure higher the worse it is. Limits that are None are the net's.
    """
    supplied, rows = supplied_buses(net), []

    def add(element: str, figure: str, sign: int, live: Any, limit: float | pd.Series) -> None:
        names = names_of(net, element)
        labels = {"element": element, "index": names.index, "name": names, "figure": figure}
        rows.append(pd.DataFrame(labels | {"sign": sign, "live": live, "limit": limit}))

    for element, buses in _BRANCH_BUSES.items():
        if len(table := net[element]):
            live = table.in_service.astype(bool) & table[buses].isin(supplied).any(axis=1)
            limit = loading_percent or _stated(table, LOADING, LOADING_PERCENT)
            add(element, LOADING, 1, live, limit)
    low_pu, high_pu = voltage_pu or (
        _stated(net.bus, "min_vm_pu", VOLTAGE_PU[0]),
        _stated(net.bus, "max_vm_pu", VOLTAGE_PU[1]),
    )
    add("bus", HIGHEST, 1, net.bus.index.isin(supplied), high_pu)
    add("bus", LOWEST, -1, net.bus.index.isin(supplied), low_pu)
    return pd.concat(rows, ignore_index=True)


def links_of(net: Any) -> pd.DataFrame:
    """`element`, `index`, `first` and `second` bus of each branch, and of each closed coupler.

    A line that is out of service, or has an open switch, `is_open`.
    """
    closed = net.switch.closed.astype(bool)
    couplers = net.switch[(net.switch.et == "b") & closed]
    rows = [("switch", *row) for row in couplers[["bus", "element"]].itertuples()]
    for element, (first, *others) in _BRANCH_BUSES.items():
        for second in others:
            rows += [(element, *row) for row in net[element][[first, second]].itertuples()]
    links = pd.DataFrame(rows, columns=["element", "index", "first", "second"])
    opened = {*net.switch.element[(net.switch.et == "l") & ~closed]}
    opened |= {*net.line.index[~net.line.in_service.astype(bool)]}
    return links.assign(is_open=(links.element == "line") & links["index"].isin(opened))


def _stated(table: pd.DataFrame, column: str, default: float) -> pd.Series:
    limits = table.reindex(columns=[column])[column].astype(float)
    return limits.mask(limits.isin(_NO_LIMITS)).fillna(default)
