"""Open-Meteo's exports, whose columns differ in kind and label without saying so."""

import re
from dataclasses import replace

from finestep.resamplers.timeseries import DAY_NS, Step

from ..reading import Reading
from ..table.sheet import Sheet

_TOTALS = re.compile(r"sunshine_duration|snowfall|showers|rain|precipitation|et0_|evapotrans")


def is_open_meteo(sheet: Sheet, step: Step) -> bool:
    """Its daily files are left out: they name the day that they describe."""
    return step.ns < DAY_NS and any("utc_offset_seconds" in row for row in sheet.titles)


def as_open_meteo(reading: Reading, labelled: bool) -> Reading:
    """Radiation and rain are of the preceding interval there, and all else is a sample."""
    kinds = dict(reading.kinds)
    for name in kinds.keys() - reading.told:
        if re.search("_instant|_probability", name):
            kinds[name] = "instant"
        elif name in reading.assumed:
            kinds[name] = "sum" if _TOTALS.match(name) else "instant"
    reading = replace(reading, kinds=kinds)
    ending = [] if labelled else reading.having("mean", "sum")
    return replace(reading, labels=reading.labels | dict.fromkeys(ending, "end"))
