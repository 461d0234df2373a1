"""What a known format says of a table, beyond its cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..reading import Location, Reading
from ..table.sheet import Sheet, title_lines
from ..time.dates import HOUR_NS
from ..time.zones import Zone, fixed_zone

NO_SERIES = "no series"  # in place of a kind: flags, sources and the like


class Variable(NamedTuple):
    """The columns whose whole name matches `pattern`."""

    pattern: str
    kind: str
    meaning: str = ""  # with the unit, where the name does not say them


@dataclass(frozen=True)
class Facts:
    """From a format's specification. What is None is worked out as for any table."""

    variables: Sequence[Variable] = ()  # the first that matches a column holds
    label: str | None = None
    zone: Zone | None = None
    location: Location | None = None
    centre_h: float | None = None  # how long after its stamp an interval has its middle
    day_first: bool | None = None
    log: bool = False  # whether each row lasts until the next
    prepare: Callable[[Sheet], Sheet] | None = None
    finish: Callable[[Reading], Reading] | None = None
    name: str = ""

    def variable(self, column: str) -> Variable | None:
        """What the format says of this column, if anything."""
        return next((v for v in self.variables if re.fullmatch(v.pattern, column, re.I)), None)


def stated_number(sheet: Sheet, name: str) -> float | None:
    """The number that a title gives after `name`, or in the cell below it."""
    for line in title_lines(sheet.titles):
        plain = re.sub(r"\([^()]*\)", "", line)
        if found := re.search(
            rf"(?<!local )\b{name}[\s:=]+(-?\d+(?:[.,]\d+)?)(?![\d.])", plain, re.I
        ):
            return float(found[1].replace(",", "."))
    return None


def stated_place(sheet: Sheet) -> Location | None:
    """The latitude and longitude in the titles."""
    return place_of(stated_number(sheet, "latitude"), stated_number(sheet, "longitude"))


def place_of(latitude: float | None, longitude: float | None) -> Location | None:
    """A location, if these are one. A longitude may run up to 360."""
    if latitude is None or longitude is None or not (abs(latitude) <= 90 and abs(longitude) <= 360):
        return None
    return latitude, longitude - 360 * (longitude > 180)


def numbers_in(cells: Sequence[str], count: int) -> list[float] | None:
    """The first `count` cells as numbers, if they are."""
    texts = [cell.strip().replace(",", ".") for cell in cells[:count]]
    if len(texts) < count or not all(re.fullmatch(r"[-+]?\d+\.?\d*", text) for text in texts):
        return None
    return list(map(float, texts))


def standard_time(hours: float | None) -> Zone | None:
    """The zone that is so many hours ahead of UTC all year."""
    return None if hours is None or abs(hours) > 14 else fixed_zone(round(hours * HOUR_NS))


def titles_say(sheet: Sheet, pattern: str) -> bool:
    """Whether a row above the header has this pattern."""
    return any(re.search(pattern, " ".join(row)) for row in sheet.titles)
