"""NREL's TMY3. Radiation is of the hour before the stamp, in local standard time."""

from ..table.sheet import Sheet
from .facts import NO_SERIES, Facts, Variable, columns_named, numbers_in, place_of, standard_time

_VARIABLES = (
    Variable(r".* (source|uncert).*|PresWth.*|Lprecip quantity.*", NO_SERIES),
    Variable(r".*\((W/m|lx|cd/m).*", "mean", "solar"),
    Variable(r"Lprecip depth.*", "sum"),
    Variable(r"Wdir.*", "angle"),
    Variable(r".*", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    if not columns_named(sheet, "Date (MM/DD/YYYY)", "Time (HH:MM)") or not sheet.titles:
        return None
    if not (site := numbers_in(sheet.titles[-1][3:], 3)):
        return None
    zone, place = standard_time(site[0]), place_of(site[1], site[2])
    return Facts(_VARIABLES, "end", zone, place, day_first=False)
