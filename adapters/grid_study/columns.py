"""Which element each column of the user's profiles is named after, and in which unit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError

from ..files import Reading
from ..files.names import listing, quote
from ..grid.profiles import Key, peak
from .options import MW_PER_UNIT, Options, Tell
from .parts import names_of
from .profiles import Profiles, as_reading, on_start_stamps

type Element = tuple[str, int]  # ("load", 3)

_UNIT = re.compile(r"(?P<prefix>[km]?)(?P<base>w|var)(?P<hours>h?)")
_MW_PER_PREFIX = {unit[:-1].lower(): mw for unit, mw in MW_PER_UNIT.items()}
_REACTIVE = {"q", "qload", "reactive", "blindleistung"}
# These words may stand between a name and its unit.
_FILLERS = {"p", "pload", "in", "power", "active", "leistung", "wirkleistung", *_REACTIVE}


def match_columns(
    net: Any, tables: Collection[str], profiles: Profiles, options: Options, tell: Tell
) -> tuple[dict[Key, tuple[str, float]], pd.DataFrame]:
    """Find each column's element among the net's `tables`.

    Returns:
        For each power, its profile's name and the MW where that is 1; and those profiles. An
        element without a column for Q keeps the power factor that the net states.
    """
    reading = as_reading(profiles, options)
    frame, by_name = on_start_stamps(reading), _elements_by_name(net, tables)
    by_name |= _elements_by_number(net, tables, [c for c in frame if c not in by_name], tell)
    given: dict[Key, tuple[str, float]] = {}
    matched, astray = {}, []
    for column, values in frame.items():
        if (found := _element_of(column, by_name)) is None:
            astray.append(column)
            continue
        element, rest = found
        reactive, mw_per_value = _meaning(reading, column, rest, options.unit)
        if (key := (*element, "q_mvar" if reactive else "p_mw")) in given:
            twice = listing([given[key][0], column])
            raise InputError(f"The columns {twice} both set {key[2]} of one element. Keep one.")
        _check_complete(column, values)
        matched[column], given[key] = values / peak(values), (column, peak(values) * mw_per_value)
    if not matched:
        names = [name for table in tables for name in names_of(net, table)]
        raise InputError(
            f"None of the columns {listing(astray, 5)} matches an element. Name them as the net "
            f"does: {listing(names, 5)}."
        )
    _check_strays(astray, by_name, given)
    if astray:
        tell(f"These columns match no element, and are left out: {listing(astray, 10)}.")
    return _at_stated_power_factor(net, given) | given, pd.DataFrame(matched)


def _check_complete(column: str, values: pd.Series) -> None:
    gaps = values.index[~np.isfinite(values)]
    if len(gaps) == len(values):
        raise InputError(f"The column {quote(column)} has no numbers. Leave it out.")
    if len(gaps):
        raise InputError(
            f"The column {quote(column)} has no number at {gaps[0]}. Fill its gaps with "
            "`finestep fill`."
        )


def _check_strays(
    columns: list[str], by_name: dict[object, list[Element]], given: Collection[Key]
) -> None:
    """Refuse a column that is seemingly meant for an element which would else get none."""
    for column in columns:
        words = _words(column)
        for cut in range(1, len(words)):
            unset = [e for e in by_name.get(words[:cut], []) if (*e, "p_mw") not in given]
            if unset and not words[cut].isdecimal():  # "House 2" is not meant for "House"
                raise InputError(
                    f"The column {quote(column)} begins with the name of an element, but "
                    f"{quote(' '.join(words[cut:]))} is no unit of power or energy. End its name "
                    "as in '[kW]' or 'q_kvar', or leave it out."
                )


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _elements_by_name(net: Any, tables: Iterable[str]) -> dict[object, list[Element]]:
    """By the exact name, its words, those after the table's name, and else table and index."""
    by_name: dict[object, list[Element]] = defaultdict(list)
    by_index: dict[object, list[Element]] = {}
    for table in tables:
        for index, name in names_of(net, table).items():
            by_index[table, str(index)] = [(table, index)]
            for spelling in {name, _words(name), (table, *_words(name))}:
                by_name[spelling].append((table, index))
    return by_index | by_name


def _elements_by_number(
    net: Any, tables: Iterable[str], columns: list[str], tell: Tell
) -> dict[object, list[Element]]:
    """Columns that are bare numbers, as for pandapower's `DFData`, are the indices of one table."""
    indices = {column: int(column) for column in columns if column.isdecimal()}
    fitting = [table for table in tables if set(indices.values()) <= set(net[table].index)]
    if not indices or not fitting:
        return {}
    if len(fitting) > 1:
        choices = " or ".join(quote(f"{table} {min(indices.values())}") for table in fitting)
        raise InputError(
            f"The columns {listing(list(indices), 3)} fit the indices of several of the net's "
            f"tables. Put the table's name before each, as in {choices}."
        )
    tell(f"The columns {listing(list(indices), 3)} are taken as indices of net.{fitting[0]}.")
    return {column: [(fitting[0], index)] for column, index in indices.items()}


def _element_of(
    column: str, by_name: dict[object, list[Element]]
) -> tuple[Element, tuple[str, ...]] | None:
    """The element, and the words that follow its name."""
    words = _words(column)
    spellings: list[tuple[object, tuple[str, ...]]] = [(column, ()), (words, ())]
    for cut in range(len(words) - 1, 0, -1):
        if words[cut] not in _FILLERS and not _UNIT.fullmatch(words[cut]):
            break
        spellings.append((words[:cut], words[cut:]))
    for name, rest in spellings:
        if len(elements := by_name.get(name, [])) > 1:
            choices = listing([f"{table} {index}" for table, index in elements], 5)
            raise InputError(f"Several elements are named {quote(column)}. Name it as {choices}.")
        if elements:
            return elements[0], rest
    return None


def _meaning(
    reading: Reading, column: str, rest: tuple[str, ...], unit: str | None
) -> tuple[bool, float]:
    """Whether a column is reactive power, and the MW or Mvar that a 1 in it stands for."""
    legend = _words(reading.about.get(column, "").replace(column, ""))
    stated = next(filter(None, map(_UNIT.fullmatch, (*rest, *legend))), None)
    reactive = bool(_REACTIVE & set(rest) or (stated and stated["base"] == "var"))
    mw_per_value = _MW_PER_PREFIX[stated["prefix"]] if stated else MW_PER_UNIT[unit or "MW"]
    if column in reading.told or reading.kinds[column] == "cumulative":
        is_energy = reading.kinds[column] in ("sum", "cumulative")
    else:
        is_energy = bool(stated and stated["hours"])
    return reactive, mw_per_value * (3600 / reading.step.seconds if is_energy else 1)


def _at_stated_power_factor(
    net: Any, given: dict[Key, tuple[str, float]]
) -> dict[Key, tuple[str, float]]:
    """A Q for each P that is given. Where the net's P is 0, it states no power factor."""
    reactive = {}
    for (table, index, variable), (name, size_mw) in given.items():
        row = net[table].loc[index]
        if variable == "p_mw" and row.p_mw:
            reactive[table, index, "q_mvar"] = name, size_mw * row.get("q_mvar", 0.0) / row.p_mw
    return reactive
