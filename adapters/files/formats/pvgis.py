"""PVGIS. Irradiance and PV power are of the satellite's scan, which stands for the hour around it.

An hourly series stamps that time. A typical year stamps whole hours, and gives it as an offset.
"""

from ..table.sheet import Sheet
from .facts import (
    NO_SERIES,
    Facts,
    Variable,
    columns_named,
    stated_number,
    stated_place,
    titles_say,
)

_VARIABLES = (
    Variable(r"Int", NO_SERIES),
    Variable(r"P", "mean", "PV W"),
    Variable(r"G\w?\(\w\)", "mean", "irradiance W/m²"),
    Variable(r"IR\(h\)", "mean", "infrared W/m²"),
    Variable(r"WD10m", "angle"),
    Variable(r"H_sun|T2m|RH|WS10m|SP", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    timed = columns_named(sheet, "time") or columns_named(sheet, "time(UTC)")
    titled = titles_say(sheet, r"^Latitude \(decimal degrees\)")
    if not timed or not (titled or columns_named(sheet, "H_sun", "Int")):
        return None
    centre_h = stated_number(sheet, "irradiance time offset") or 0
    label = "start" if centre_h > 0.25 else "middle"
    return Facts(_VARIABLES, label, "UTC", stated_place(sheet), centre_h)
