"""The buses, lines and transformers of a net: their names, their limits and their places."""

import json
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError

from ..grid.network import Network
from ..grid.sensitivity import LOADING_PERCENT, VOLTAGE_PU
from ..grid.whole import WholeNet

_ENDS = {
    "line": ["from_bus", "to_bus"],
    "trafo": ["hv_bus", "lv_bus"],
    "trafo3w": ["hv_bus", "lv_bus"],
}
_NO_VOLTAGE_LIMITS = [0.0, 2.0]  # what pandapower fills in for a bus that states none


def names_of(net: Any, element: str) -> pd.Series:
    """The names in one of the net's tables, with "line 3" for an element that has none."""
    table = net[element]
    names = [
        f"{element} {index}" if pd.isna(name) or not str(name).strip() else str(name)
        for index, name in table["name"].items()
    ]
    return pd.Series(names, table.index, object)


def watched_of(
    net: Any,
    network: Network | WholeNet,
    voltage_pu: tuple[float, float] | None,
    loading_percent: float | None,
) -> pd.DataFrame:
    """A row for each branch's loading, then each bus's highest and then its lowest voltage.

    That is the order of a power flow's results. `sign` times a figure is higher the worse it is.
    """
    branches = pd.concat(
        _rows(net, element, "max_loading_percent", 1).assign(
            limit=loading_percent or _stated(net[element], "max_loading_percent", LOADING_PERCENT)
        )
        for element in _ENDS
        if len(net[element]) or element == "line"
    )
    if isinstance(network, Network):
        branches = branches.iloc[network.rows]
    low_pu, high_pu = voltage_pu or (
        _stated(net.bus, column, default)
        for column, default in zip(("min_vm_pu", "max_vm_pu"), VOLTAGE_PU, strict=True)
    )
    highest = _rows(net, "bus", "vm_max_pu", 1).assign(limit=high_pu)
    lowest = _rows(net, "bus", "vm_min_pu", -1).assign(limit=low_pu)
    return pd.concat([branches, highest, lowest], ignore_index=True)


def check_limits(voltage_pu: tuple[float, float] | None, loading_percent: float | None) -> None:
    if voltage_pu is not None and not 0 < voltage_pu[0] < voltage_pu[1] < 2:
        raise InputError(f"{voltage_pu} is no voltage band. Give it in pu, as in 0.9,1.1.")
    if loading_percent is not None and not 1 < loading_percent < np.inf:
        raise InputError(f"{loading_percent} is no limit of loading. Give per cent, as in 80.")


def links_of(net: Any) -> pd.DataFrame:
    """The `first` and `second` bus of each branch, and of each closed switch between buses."""
    switches = net.switch[(net.switch.et == "b") & net.switch.closed.astype(bool)]
    pairs = {element: net[element][ends] for element, ends in _ENDS.items()}
    pairs["switch"] = switches[["bus", "element"]]
    named = {
        element: ends.set_axis(["first", "second"], axis=1).astype(int)
        for element, ends in pairs.items()
    }
    links = pd.concat(named, names=["element", "index"]).reset_index()
    opened = net.switch[~net.switch.closed.astype(bool)]
    open_lines = opened.element[opened.et == "l"]
    return links.assign(is_open=(links.element == "line") & links["index"].isin(open_lines))


def places_of(net: Any) -> pd.DataFrame:
    """`x` and `y` of each bus, and NaN where the net states no point."""
    places = pd.DataFrame(np.nan, net.bus.index, ["x", "y"])
    for bus, geo in net.bus.get("geo", {}).items():
        try:
            places.loc[bus] = np.array(json.loads(geo)["coordinates"][:2], float)
        except (TypeError, ValueError, KeyError):
            continue
    return places


def _rows(net: Any, element: str, figure: str, sign: int) -> pd.DataFrame:
    names = names_of(net, element)
    return pd.DataFrame(
        {"element": element, "index": names.index, "name": names, "figure": figure, "sign": sign}
    )


def _stated(table: pd.DataFrame, column: str, default: float) -> pd.Series:
    limits = table.reindex(columns=[column])[column].astype(float)
    return limits.mask(limits.isin(_NO_VOLTAGE_LIMITS)).fillna(default)
