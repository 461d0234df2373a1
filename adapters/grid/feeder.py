"""A grid with a year of profiles, from simbench."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers.model import read_model, write_model

from ..cache import cache_path, cached
from .network import Network

ZONE = "Europe/Berlin"
# simbench stamps its rows in naive local time, with the March gap and the October repeat.
YEAR = pd.date_range("2016-01-01", "2017-01-01", freq="15min", tz=ZONE, inclusive="left")
_ELEMENTS = ["bus", "profile", "p_kw", "q_kvar"]


@dataclass(frozen=True)
class Feeder:
    """Each element consumes its `p_kw` and `q_kvar` times its profile. Generation is negative."""

    network: Network
    elements: pd.DataFrame  # bus, profile, p_kw, q_kvar
    profiles: pd.DataFrame  # by quarter, one column each

    def with_elements(
        self, elements: pd.DataFrame, profiles: pd.DataFrame | None = None
    ) -> "Feeder":
        """This feeder with other elements, and with only the profiles that they follow."""
        known = self.profiles if profiles is None else self.profiles.join(profiles)
        elements = elements[_ELEMENTS].reset_index(drop=True)
        return replace(self, elements=elements, profiles=known[elements.profile.unique()])

    def by_bus(self, figure: str) -> pd.DataFrame:
        """(profiles, buses): "p_kw" or "q_kvar" where a profile is 1."""
        table = self.elements.groupby(["profile", "bus"])[figure].sum().unstack(fill_value=0.0)
        return table.reindex(self.profiles.columns, columns=self.network.buses, fill_value=0.0)


def simbench_feeder(code: str) -> Feeder:
    """The loads and generators of a simbench grid, without its storage units.

    Reading simbench takes seconds, so the result is cached.
    """
    path = cache_path(
        "grid", code.encode(), Path(__file__).parent.glob("*.py"), ["simbench", "pandapower"]
    )
    return cached(path, lambda: _from_simbench(code), _write, _read)


def _from_simbench(code: str) -> Feeder:
    import simbench

    net = simbench.get_simbench_net(code)
    load, sgen = net.load[net.load.in_service], net.sgen[net.sgen.in_service]

    def part(table: Any, suffix: str, p_mw: Any, q_mvar: Any) -> pd.DataFrame:
        powers = {"p_kw": 1e3 * p_mw * table.scaling, "q_kvar": 1e3 * q_mvar * table.scaling}
        return pd.DataFrame({"bus": table.bus, "profile": table.profile + suffix, **powers})

    elements = [
        part(load, "_pload", load.p_mw, 0),
        part(load, "_qload", 0, load.q_mvar),
        part(sgen, "", -sgen.p_mw, -sgen.q_mvar),
    ]
    tables = [
        net.profiles[name].drop(columns="time") for name in ("load", "renewables", "powerplants")
    ]
    profiles = pd.concat(tables, axis=1).set_axis(YEAR).astype(float)
    return Feeder(Network.of(net), pd.DataFrame(), profiles).with_elements(pd.concat(elements))


def _write(feeder: Feeder, path: Path) -> None:
    tables = {"elements": feeder.elements.to_dict("list"), "profiles": list(feeder.profiles)}
    write_model(
        path, "grid", tables, asdict(feeder.network) | {"profiles": np.asarray(feeder.profiles)}
    )


def _read(path: Path) -> Feeder:
    _, tables, arrays = read_model(path)
    profiles = pd.DataFrame(arrays.pop("profiles"), YEAR, tables["profiles"])
    return Feeder(Network(**arrays), pd.DataFrame(tables["elements"])[_ELEMENTS], profiles)
