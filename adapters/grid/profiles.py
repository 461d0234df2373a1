"""The profiles in a pandapower net: simbench's tables, or those of `ConstControl`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, downsample
from finestep.resamplers.timeseries import DAY_NS

from .feeder import ELEMENTS, YEAR, ZONE
from .kinds import element_kind
from .supply import supplied

SIGNS = {"load": 1, "sgen": -1, "gen": -1}
_POWERS = {"p_mw": ("p_kw", "_pload"), "q_mvar": ("q_kvar", "_qload")}
_QUARTER = pd.Timedelta("15min")


def players(net: Any) -> pd.Series:
    """The net's controllers that only play a profile."""
    from pandapower.control import ConstControl

    live = net.controller.object[net.controller.in_service.astype(bool)]
    return live[[type(each) is ConstControl and each.data_source is not None for each in live]]


def elements_and_profiles(net: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every supplied load and generator. One without a profile keeps its power."""
    tables = [table for table in net.get("profiles", {}).values() if len(table)]
    columns = {name: values for table in tables for name, values in table.items()}
    played = {}
    for element, index, variable, name, values in _played(net):
        # Each is scaled to a peak of 1, as simbench's are.
        peak = values.iloc[values.abs().argmax()] or 1.0
        columns[name], played[element, index, variable] = values / peak, (name, peak)

    rows = []
    for element, sign in SIGNS.items():
        live = supplied(net, element).to_dict("index")
        for variable, (figure, suffix) in _POWERS.items():
            for index, row in live.items():
                name, size = played.get((element, index, variable)) or (
                    _name(row.get("profile"), suffix, columns),
                    row.get(variable, 0.0),
                )
                kind = element_kind(sign < 0, name, row.get("type"), row.get("name"))
                if size:
                    powers = {
                        "p_kw": 0.0,
                        "q_kvar": 0.0,
                        figure: sign * 1e3 * size * row["scaling"],
                    }
                    labels = {"profile": name, "kind": kind, "is_pv": kind == "pv"}
                    rows.append({"bus": row["bus"]} | labels | powers)
    elements = pd.DataFrame(rows, columns=ELEMENTS)
    used = {name: columns[name] for name in elements.profile.unique() if name in columns}
    if not used:
        raise InputError(
            "No load or generator of this grid has a profile. Save it with simbench's "
            "`net.profiles`, or with a ConstControl and a DFData for each."
        )
    numbers = next(iter(used.values())).index
    if not all(values.index.equals(numbers) for values in used.values()):
        raise InputError("The grid's profiles differ in their rows. Give them all one index.")
    profiles = pd.DataFrame({name: values.to_numpy() for name, values in used.items()})
    profiles = profiles.apply(pd.to_numeric, errors="coerce").astype(float)
    missing = ~np.isfinite(profiles.to_numpy())
    if missing.any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"The profile {profiles.columns[column]!r} has no number in row {row}. Fill its gaps."
        )
    stamps = pd.Index(columns.get("time", numbers))
    return elements, _by_quarter(profiles.assign(constant=1.0), stamps)


def _name(profile: object, suffix: str, columns: dict[str, Any]) -> str:
    if not isinstance(profile, str) or not profile:
        return "constant"
    for name in (profile + suffix, profile):
        if name in columns:
            return name
    raise InputError(f"The profile {profile!r} is not in the grid's `net.profiles`. Add it.")


def _played(net: Any) -> Iterator[tuple[str, int, str, str, pd.Series]]:
    for number, player in players(net).items():
        element, variable = player.element, player.variable
        if element == "storage":  # the controller under study takes its place
            continue
        if element not in SIGNS or variable not in _POWERS:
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
            yield element, index, variable, f"{name} of controller {number}", values


def _times(stamps: pd.Index) -> pd.DatetimeIndex:
    if isinstance(stamps, pd.DatetimeIndex) and stamps[0].year == 1970:
        stamps = pd.Index(stamps.asi8)  # pandapower reads its milliseconds back as nanoseconds
    if not pd.api.types.is_numeric_dtype(stamps):
        return pd.DatetimeIndex(pd.to_datetime(stamps, dayfirst="." in str(stamps[0])[:6]))
    if (np.diff(stamps) == 1).all():
        return pd.date_range(YEAR[0], periods=len(stamps), freq=_QUARTER)
    if stamps[0] < DAY_NS / 1e6:
        raise ValueError("they are neither dates nor row numbers that count up by one")
    # pandapower saves dates as milliseconds and drops their zone. Profiles begin at midnight.
    naive = pd.to_datetime(stamps, unit="ms")
    local = naive.tz_localize("UTC").tz_convert(ZONE)
    return local if local[0] == local[0].normalize() else naive


def _by_quarter(profiles: pd.DataFrame, stamps: pd.Index) -> pd.DataFrame:
    """Rows that are only numbered count as the quarters of 2016."""
    try:
        given = _times(stamps)
        step = given.to_series().diff().median()
        # simbench stamps its rows in naive local time, with the March gap and the October repeat.
        for zone in (ZONE, "UTC"):
            start = given[0] if given.tz else given[0].tz_localize(zone)
            index = pd.date_range(start, periods=len(profiles), freq=step)
            if (given == (index if given.tz else index.tz_localize(None))).all():
                break
        else:
            raise ValueError("they are not evenly spaced")
    except (TypeError, ValueError) as error:
        raise InputError(f"The profiles' times cannot be used ({error}). Correct them.") from error
    if step > _QUARTER:
        raise InputError("The profiles are coarser than 15 minutes, so they hold no truth.")
    profiles = profiles.set_axis(index)
    return profiles if step == _QUARTER else downsample(profiles, "15min").dropna()
