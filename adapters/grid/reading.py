"""A feeder from a simbench code or a pandapower file."""

import copy
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import SavedModel

from ..cache import cache_path, cached
from .feeder import ELEMENTS, STORAGE, ZONE, Feeder
from .network import Network, NotModelledError
from .profiles import SIGNS, elements_and_profiles, players
from .supply import supplied
from .whole import PandapowerFlow, WholeNet

_ROUNDING_MW = 5e-5  # simbench states one limit twice, and rounds sn_mva to 0.1 kW


def read_feeder(grid: str) -> Feeder:
    """`grid` is a simbench code, or the path of a JSON file that pandapower wrote."""
    if _is_file(grid):
        return feeder_of(read_net(grid))
    # Reading simbench takes seconds, so the result is cached.
    code = Path(__file__).parent.glob("*.py")
    path = cache_path("grid", grid.encode(), code, ["simbench", "pandapower"])
    return cached(path, lambda: feeder_of(read_net(grid)), _write, _read)


def feeder_of(net: Any) -> Feeder:
    elements, profiles = elements_and_profiles(net)
    network = network_of(net, elements)
    return Feeder(network, elements, profiles, _storage(net)).with_elements(elements)


def read_net(grid: str) -> Any:
    """The pandapower net of a simbench code, or of a JSON file that pandapower wrote."""
    return _from_json(Path(grid)) if _is_file(grid) else _from_simbench(grid)


def _is_file(grid: str) -> bool:
    return grid.lower().endswith(".json") or Path(grid).is_file()


def _from_simbench(code: str) -> Any:
    import simbench

    if code not in (codes := simbench.collect_all_simbench_codes()):
        raise InputError(
            f"{code!r} is no simbench code and no file. Give a JSON file of pandapower, or a "
            f"code such as {get_close_matches(code, codes, 1, 0)[0]!r}."
        )
    return simbench.get_simbench_net(code)


def _from_json(path: Path) -> Any:
    import pandapower

    try:
        net = pandapower.from_json_string(path.read_text(encoding="utf-8-sig"), convert=True)
        if not isinstance(net, pandapower.pandapowerNet) or net.bus.empty:
            raise ValueError("it holds something else")
    except Exception as error:  # pandapower raises whatever a damaged file leads to
        raise InputError(
            f"{path} is no pandapower net ({error}). Save one with pandapower.to_json."
        ) from error
    return net


def _storage(net: Any) -> pd.DataFrame:
    """A battery has one limit for both directions, so it gets the tightest that the net states."""
    units = supplied(net, "storage")
    stated = units.reindex(columns=["sn_mva", "max_p_mw", "min_p_mw", "p_mw", "min_e_mwh"])
    # A zero states nothing: it is pandapower's default, and the max_p_mw of all of simbench.
    stated = stated.astype(float).abs().replace(0.0, np.nan)
    power_mw = stated[["sn_mva", "max_p_mw", "min_p_mw"]].min(axis=1).fillna(stated.p_mw)
    power_mw = power_mw.mask(stated.sn_mva - power_mw <= _ROUNDING_MW, stated.sn_mva)
    figures = (units.bus, 1e3 * units.max_e_mwh, 1e3 * power_mw, 1e3 * stated.min_e_mwh)
    storage = pd.DataFrame(dict(zip(STORAGE, figures, strict=True)))
    sizeless = storage.index[~(storage[["capacity_kwh", "power_kw"]] > 0).all(axis=1)]
    if len(sizeless):
        raise InputError(f"Storage {sizeless[0]} has no size. Give it max_e_mwh and sn_mva.")
    roomless = storage.index[storage.min_kwh >= storage.capacity_kwh]
    if len(roomless):
        raise InputError(f"Storage {roomless[0]} has a min_e_mwh at its max_e_mwh. Lower it.")
    return storage.reset_index(drop=True)


def network_of(net: Any, elements: pd.DataFrame) -> Network | WholeNet:
    """The fast network if it proves to give pandapower's voltages, and else the net itself.

    The proof is one power flow at a fifth of the `p_kw` and `q_kvar` of `elements`.
    """
    import pandapower

    net = copy.deepcopy(net)
    net.controller = net.controller.drop(players(net).index)
    for key in ("profiles", "output_writer"):
        net.pop(key, None)
    for name in (*SIGNS, "storage"):
        net[name][net[name].columns.intersection(["p_mw", "q_mvar"])] = 0.0
    json, buses = pandapower.to_json(net), net.bus.index.to_numpy()
    try:
        network = Network.of(net)
    except NotModelledError as error:
        return WholeNet(json, buses, str(error))
    powers = elements.groupby("bus")[["p_kw", "q_kvar"]].sum().reindex(buses, fill_value=0.0)
    probe = 0.2 * powers.to_numpy().T[:, None]
    flows = network.power_flow(), PandapowerFlow(net)
    ours, theirs = (flow.solve(*probe).vm_pu for flow in flows)
    if np.allclose(ours, theirs, 0, 1e-5, equal_nan=True):
        return network
    return WholeNet(json, buses, "The fast power flow gives other voltages than pandapower.")


def _write(feeder: Feeder, path: Path) -> None:
    network = asdict(feeder.network)
    tables = {
        "texts": {key: network.pop(key) for key in ("json", "reason") if key in network},
        "elements": feeder.elements.to_dict("list"),
        "storage": feeder.storage.fillna(0.0).to_dict("list"),
        "profiles": list(feeder.profiles),
        "start": feeder.profiles.index[0].isoformat(),
    }
    arrays = network | {"profiles": np.asarray(feeder.profiles)}
    SavedModel("cache", "grid", tables, arrays).write(path)


def _read(path: Path) -> Feeder:
    saved = SavedModel.read(path)
    tables, arrays = saved.settings, saved.tensors
    values, start = arrays.pop("profiles"), pd.Timestamp(tables["start"]).tz_convert(ZONE)
    index = pd.date_range(start, periods=len(values), freq="15min")
    fields: dict[str, Any] = arrays | tables["texts"]
    return Feeder(
        WholeNet(**fields) if tables["texts"] else Network(**fields),
        pd.DataFrame(tables["elements"])[ELEMENTS],
        pd.DataFrame(values, index, tables["profiles"]),
        pd.DataFrame(tables["storage"])[STORAGE].replace({"min_kwh": {0.0: np.nan}}),
    )
