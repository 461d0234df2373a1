"""What a known format says of a table, beyond its cells."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd

from ..reading import Location, Reading
from ..table.numbers import tidy
from ..table.sheet import Sheet, title_lines
from ..table.spelling import as_strings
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
        plain = normalize("NFKC", column).replace(" ", "_")
        fitting = (
            v for v in self.variables if re.fullmatch(v.pattern.replace(" ", "_"), plain, re.I)
        )
        return next(fitting, None)


def stated_number(sheet: Sheet, name: str) -> float | None:
    """The number that a title gives after `name`, or in the cell below it."""
    for line in title_lines(sheet.titles):
        plain = re.sub(r"\([^()]*\)", "", normalize("NFKC", line))
        number = r"(-?\d+(?:[.,]\d+)?)(?![\d.])"
        if found := re.search(rf"(?<!local )\b{name}[\s:=]+{number}", plain, re.I):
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
    """The first `count` cells as numbers, if they are. None of them has a thousands mark."""
    texts = tidy(as_strings([cell.replace(",", ".") for cell in cells[:count]]), ())[0]
    numbers = pd.to_numeric(texts.to_pandas(), errors="coerce")
    return numbers.tolist() if numbers.count() == count else None


def columns_named(sheet: Sheet, *names: str) -> list[str] | None:
    """These columns as the file spells them, in any letter case; None unless it has them all."""
    own = {_bare(name): name for name in sheet.cells}
    found = [own[_bare(name)] for name in names if _bare(name) in own]
    return found if len(found) == len(names) else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def as_written(text: str, first_cell: str) -> list[str]:
    """The lines of a format of records, also from a spreadsheet's copy; none for another text.

    They begin at a line that starts with the pattern `first_cell`.
    """
    found = re.search(rf'(?:^|[\r\n])("?(?:{first_cell})"?)([,;\t])', text[:2000])
    if found is None:
        return []
    body = io.StringIO(text[found.start(1) :], None)
    rows = csv.reader(body, delimiter=found[2], skipinitialspace=True)
    try:
        lines = [",".join(cell.replace(",", ".").strip() for cell in row) for row in rows]
    except csv.Error:
        return []
    return [line.rstrip(",") for line in lines if any(map(str.isalnum, line))]


def standard_time(hours: float | None) -> Zone | None:
    """The zone that is so many hours ahead of UTC all year."""
    return None if hours is None or abs(hours) > 14 else fixed_zone(round(hours * HOUR_NS))


def titles_say(sheet: Sheet, pattern: str) -> bool:
    """Whether a row above the header has this pattern."""
    return any(re.search(pattern, normalize("NFKC", " ".join(row)), re.I) for row in sheet.titles)
