"""Open-Meteo. Radiation and rain are of the preceding interval, and all else is a sample."""

from ..table.sheet import Sheet
from ..table.spelling import mostly, sample
from .facts import (
    Facts,
    Variable,
    columns_named,
    standard_time,
    stated_number,
    stated_place,
    titles_say,
)

_TOTALS = r"(sunshine_duration|snowfall|showers|rain|precipitation|et0_|evapotrans|runoff)"
_VARIABLES = (
    Variable(r".*_(instant|probability|height|depth)(_.*)?", "instant"),
    Variable(r".*(radiation|irradiance).*", "mean"),
    Variable(rf"(\d+ )?{_TOTALS}.*", "sum"),
    Variable(r".*direction.*", "angle"),
    Variable(r".*(_code|is_day).*", "step"),
    Variable(r".*", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    offset_s = stated_number(sheet, "utc.offset.seconds")
    if offset_s is None:
        return None
    zone = standard_time(offset_s / 3600)
    place = None if titles_say(sheet, "location.id") else stated_place(sheet)
    times = columns_named(sheet, "time")
    if not times or mostly(sample(sheet.cells[times[0]]), r"\d+[./-]\d+[./-]\d+"):
        return Facts(zone=zone, location=place)  # a daily row names the day that it describes
    return Facts(_VARIABLES, "end", zone, place)
