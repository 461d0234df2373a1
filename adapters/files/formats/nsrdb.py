"""The NSRDB, and SAM's weather files like it. A value holds at its stamp, in standard time."""

from ..table.sheet import Sheet
from .facts import (
    NO_SERIES,
    Facts,
    Variable,
    columns_named,
    standard_time,
    stated_number,
    stated_place,
    titles_say,
)

_VARIABLES = (
    Variable(r".*(Flag|Cloud Type)", NO_SERIES),
    Variable(r"(Clearsky )?(GHI|DNI|DHI)|Global Horizontal UV.*", "mean", "irradiance W/m²"),
    Variable(r"Wind Direction|Wdir|.*Azimuth.*", "angle"),
    Variable(r".*", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    if not titles_say(sheet, "^Source Location ID .*Time Zone"):
        return None
    zone, place = standard_time(stated_number(sheet, "time zone")), stated_place(sheet)
    if not columns_named(sheet, "Minute"):  # then SAM takes a row for the hour that it begins
        return Facts(_VARIABLES, "start", zone, place)
    return Facts(_VARIABLES, "middle", zone, place, centre_h=0)
