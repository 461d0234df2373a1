"""NASA POWER. A stamp starts its hour, in UTC or in the solar time of the nearest 15° meridian."""

from ..table.sheet import Sheet
from .facts import Facts, Variable, standard_time, stated_place, titles_say

_VARIABLES = (
    Variable(r"PRECTOT.*", "sum"),
    Variable(r"WD\d+M", "angle"),
    Variable(r"T2M.*|TS|RH2M|QV\d+M|PS|WS\d+M.*|SZA|.*_(KT|ALB|INDEX)", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    if not titles_say(sheet, "^NASA/POWER"):
        return None
    place = stated_place(sheet)
    if titles_say(sheet, r"\bin UTC"):
        return Facts(_VARIABLES, "start", "UTC", place)
    zone = standard_time(round(place[1] / 15)) if place and titles_say(sheet, r"\bin LST") else None
    return Facts(_VARIABLES, "start", zone, place)
