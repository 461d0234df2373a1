"""What well-known sources leave unsaid in their files. One file for each source."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..table.layout import read_tables
from ..table.sheet import Sheet
from . import (
    cams,
    dwd,
    enedis,
    energyplus,
    epw,
    era5,
    home_assistant,
    nasa_power,
    nem12,
    nsrdb,
    open_meteo,
    pvgis,
    pypsa,
    tmy3,
)
from .facts import Facts


class Format(NamedTuple):
    """Each function gives None for a file without the format's signature."""

    describe: Callable[[Sheet], Facts | None]
    parse: Callable[[str], Sheet | None] | None = None  # for a text that is no ordinary table


FORMATS = {
    "EPW": Format(epw.describe, epw.parse),
    "NEM12": Format(nem12.describe, nem12.parse),
    "TMY3": Format(tmy3.describe),
    "NSRDB": Format(nsrdb.describe),
    "PVGIS": Format(pvgis.describe),
    "CAMS": Format(cams.describe),
    "NASA POWER": Format(nasa_power.describe),
    "Open-Meteo": Format(open_meteo.describe),
    "DWD": Format(dwd.describe),
    "ERA5": Format(era5.describe),
    "EnergyPlus": Format(energyplus.describe),
    "Home Assistant": Format(home_assistant.describe),
    "Enedis": Format(enedis.describe),
    "PyPSA": Format(pypsa.describe),
}


def tables_in(text: str) -> list[Sheet]:
    """The tables of a text, by its format's own parser if it has one."""
    for known in FORMATS.values():
        if known.parse and (sheet := known.parse(text)):
            return [sheet]
    return read_tables(text)


def facts_of(sheet: Sheet) -> Facts:
    """Those of the first format that the table has; else none."""
    for name, known in FORMATS.items():
        if facts := known.describe(sheet):
            return replace(facts, name=name)
    return Facts()
