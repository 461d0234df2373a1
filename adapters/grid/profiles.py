"""The profiles in a pandapower net: simbench's tables, or those of `ConstControl`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, downsample

from .feeder import ELEMENTS
from .kinds import element_kind
from .supply import supplied
from .times import regular_times

SIGNS = {"load": 1, "sgen": -1, "gen": -1}
CONSTANT = "constant"  # the profile of an element that has none
_POWERS = {"p_mw": "p_kw", "q_mvar": "q_kvar"}
_SUFFIXES = {"p_mw": "_pload", "q_mvar": "_qload"}
_PLANTS = ("renewables", "powerplants")
_OWN_TABLES = {"load": ("load",), "sgen": _PLANTS, "gen": _PLANTS, "storage": ("storage",)}
_UNEQUAL_ROWS = "The grid's profiles differ in their rows. Give them all one index."
_QUARTER = pd.Timedelta("15min")

type Key = tuple[str, int, str]  # ("load", 3, "p_mw")


@dataclass(frozen=True)
class NetProfiles:
    """What a net says about its elements' powers."""

    # A row for each P and each Q: ELEMENTS, the `element` and `index` that it has in the net, and
    # whether its profile is `relative` to the power that the net states.
    powers: pd.DataFrame
    profiles: pd.DataFrame  # on the stamps that the net has; without CONSTANT
    unused: list[str]  # the profiles that no element names


def players(net: Any) -> pd.Series:
    """The net's controllers that only play a profile."""
    from pandapower.control import ConstControl

    live = net.controller.object[net.controller.in_service.astype(bool)]
    return live[[type(each) is ConstControl and each.data_source is not None for each in live]]


def elements_and_profiles(net: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every supplied load and generator, and their profiles by quarter.

    Rows that are only numbered count as the quarters of 2016.
    """
    found = net_profiles(net, SIGNS)
    if found.profiles.empty:
        raise InputError(
            "No load or generator of this grid has a profile. Save it with simbench's "
            "`net.profiles`, or with a ConstControl and a DFData for each."
        )
    index = regular_times(found.profiles.index, _QUARTER)
    if index.freq > _QUARTER:
        raise InputError(
            "The profiles are coarser than 15 minutes, so they hold no truth. To learn what they "
            "miss, use `finestep grid`."
        )
    profiles = found.profiles.set_axis(index).assign(**{CONSTANT: 1.0})
    if index.freq < _QUARTER:
        profiles = downsample(profiles, "15min").dropna()
    return found.powers[ELEMENTS], profiles


def net_profiles(
    net: Any, signs: Mapping[str, int], given: Mapping[Key, tuple[str, float]] | None = None
) -> NetProfiles:
    """The powers of the supplied elements. One without a profile keeps its power all the time.

    Args:
        net: A pandapower net.
        signs: The tables to read, with 1 for those that consume and -1 for those that feed in.
        given: For powers whose profile comes from elsewhere, its name and the MW where it is 1.
    """
    tables = {name: table for name, table in net.get("profiles", {}).items() if len(table)}
    given, played = given or {}, dict(_played(net, signs))
    used, rows = {}, []
    for element, sign in signs.items():
        live = supplied(net, element).to_dict("index")
        for (variable, figure), (index, row) in product(_POWERS.items(), live.items()):
            key, values = (element, index, variable), None
            if key in given:
                name, size_mw = given[key]
            elif key in played:  # scaled to a peak of 1, as simbench's are
                size_mw = peak(played[key])
                values, name = played[key] / size_mw, played[key].name
            else:
                name, values = _named(tables, element, variable, row.get("profile"))
                size_mw = row.get(variable, 0.0)
            if not size_mw:
                continue
            if values is not None:
                used[name] = values
            kind = element_kind(sign < 0, name, row.get("type"), row.get("name"))
            rows.append(
                {"element": element, "index": index, "bus": row["bus"], "profile": name}
                | {"p_kw": 0.0, "q_kvar": 0.0, figure: sign * 1e3 * size_mw * row["scaling"]}
                | {"kind": kind, "is_pv": kind == "pv"}
                | {"relative": key not in given and key not in played}
            )
    powers = pd.DataFrame(rows, columns=["element", "index", *ELEMENTS, "relative"])
    profiles = _as_table(used)
    times = [table["time"] for table in tables.values() if "time" in table]
    if used and times:
        if len(times[-1]) != len(profiles):
            raise InputError(_UNEQUAL_ROWS)
        profiles = profiles.set_axis(pd.Index(times[-1]))
    return NetProfiles(powers, profiles, _unused(net, tables, played))


def peak(values: pd.Series) -> float:
    """The value that is furthest from zero, with its sign. It is 1 if all are zero."""
    return float(values.iloc[values.abs().fillna(0).argmax()]) or 1.0


def _named(
    tables: Mapping[str, pd.DataFrame], element: str, variable: str, profile: object
) -> tuple[str, pd.Series | None]:
    """The name and the values of the profile that an element names in `net.profiles`."""
    if not isinstance(profile, str) or not profile:
        return CONSTANT, None
    # The loads, the plants and the storage of a whole low-voltage grid all name one profile, such
    # as lv_rural1, and each means the column in its own table.
    own_first = sorted(tables, key=lambda table: table not in _OWN_TABLES[element])
    for table, column in product(own_first, (profile + _SUFFIXES[variable], profile)):
        if column in tables[table]:
            return f"{column} of storage" if table == "storage" else column, tables[table][column]
    raise InputError(f"The profile {profile!r} is not in the grid's `net.profiles`. Add it.")


def _played(net: Any, signs: Mapping[str, int]) -> Iterator[tuple[Key, pd.Series]]:
    for number, player in players(net).items():
        element, variable = player.element, player.variable
        if element == "storage" and element not in signs:  # a controller under study has it
            continue
        if element not in signs or variable not in _POWERS:
            raise InputError(
                f"A profile sets {element}.{variable}, and only the p_mw and q_mvar of loads and "
                "generators can be upsampled here. Remove that ConstControl."
            )
        indices = np.atleast_1d(player.element_index)
        names = np.broadcast_to(np.array(player.profile_name, object), indices.shape)
        table = player.data_source.df.rename(columns=str)
        for index, name in zip(indices, map(str, names), strict=True):
            if name not in table:
                raise InputError(f"A ConstControl's data has no column {name!r}. Add it.")
            values = pd.to_numeric(table[name], errors="coerce") * player.scale_factor
            yield (element, index, variable), values.rename(f"{name} of controller {number}")


def _as_table(used: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The profiles side by side, if they have the same rows and a number in each."""
    if not used:
        return pd.DataFrame()
    stamps = next(iter(used.values())).index
    if not all(values.index.equals(stamps) for values in used.values()):
        raise InputError(_UNEQUAL_ROWS)
    profiles = pd.DataFrame({name: values.to_numpy() for name, values in used.items()}, stamps)
    profiles = profiles.apply(pd.to_numeric, errors="coerce").astype(float)
    missing = ~np.isfinite(profiles.to_numpy())
    if missing.any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"The profile {profiles.columns[column]!r} has no number in row {row}. Fill its gaps."
        )
    return profiles


def _unused(
    net: Any, tables: Mapping[str, pd.DataFrame], played: Mapping[Key, pd.Series]
) -> list[str]:
    """The columns that no element of the net names, be it in service or not."""
    named = {name for element in _OWN_TABLES for name in net[element].get("profile", ())}
    named = {f"{name}{suffix}" for name in named for suffix in ("", *_SUFFIXES.values())}
    offered = [str(column) for table in tables.values() for column in table]
    for player in players(net):
        named |= set(map(str, np.atleast_1d(np.array(player.profile_name, object))))
        offered += map(str, player.data_source.df)
    astray = [
        str(values.name)
        for (element, index, _), values in played.items()
        if index not in net[element].index
    ]
    return [name for name in dict.fromkeys(offered) if name not in {*named, "time"}] + astray
