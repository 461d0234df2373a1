"""Time zones, as users and files name them."""

import re
from datetime import timedelta, timezone, tzinfo

import pandas as pd

from finestep.resamplers import InputError

from ..table.sheet import title_lines
from .dates import HOUR_NS, NAT

type Zone = str | tzinfo

# Left out are those with several meanings: IST is India, Ireland and Israel.
_OFFSETS_H = {
    **dict.fromkeys(["Z", "UT", "UTC", "GMT", "WET"], 0),
    **dict.fromkeys(["CET", "MEZ", "BST", "WEST"], 1),
    **dict.fromkeys(["CEST", "MESZ", "EET"], 2),
    **{"EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}
_SEASONS = [
    ("Europe/Berlin", ("CET", "CEST")),
    ("Europe/Berlin", ("MEZ", "MESZ")),
    ("Europe/Helsinki", ("EET", "EEST")),
    ("Europe/London", ("GMT", "BST")),
    ("Europe/Lisbon", ("WET", "WEST")),
    ("America/New_York", ("EST", "EDT")),
    ("America/Chicago", ("CST", "CDT")),
    ("America/Denver", ("MST", "MDT")),
    ("America/Los_Angeles", ("PST", "PDT")),
]
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?):?(\d\d)?", re.I)
_REGIONS = "Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Etc"


def offset_ns(mark: str) -> int:
    """The offset that "+01:00", "UTC+1" or "CEST" stands for; else NAT."""
    if parts := _OFFSET.fullmatch(mark.strip()):
        minutes = int(parts[2]) * 60 + int(parts[3] or 0)
        return int(f"{parts[1]}{minutes}") * 60 * 10**9 if minutes <= 14 * 60 else NAT
    hours = _OFFSETS_H.get(mark.upper())
    return NAT if hours is None else hours * HOUR_NS


def fixed_zone(ns: int) -> Zone:
    return timezone(timedelta(seconds=int(ns) // 10**9)) if ns else "UTC"


def parse_zone(zone: Zone) -> Zone:
    """What --tz names: a zone of the IANA database, or a fixed offset."""
    if isinstance(zone, tzinfo):
        return zone
    if _OFFSET.fullmatch(zone) and offset_ns(zone) != NAT:
        return fixed_zone(offset_ns(zone))
    if not _exists(zone):
        raise InputError(
            f"{zone!r} is not a time zone. Give --tz a name such as Europe/Berlin or UTC, "
            "or a fixed offset such as +01:00."
        )
    return zone


def _exists(name: str) -> bool:
    try:
        return pd.DatetimeIndex([], tz=name).tz is not None
    except KeyError, ValueError, OSError:
        return False


def stated_zones(header: str, titles: list[list[str]]) -> list[Zone]:
    """The zones named with the stamps, or else in a title; the likeliest first."""
    lines = title_lines(titles)
    said = r"(?:time ?_?zone|zeitzone|times? (?:are )?in)\W+([\w/+:-]+(?: ?[+-][\d:]+)?)"
    texts = [header, *(found[1] for line in lines if (found := re.search(said, line, re.I)))]
    # "Hourly load in UTC" or "Load (CET)" tells the zone. "Exported at 10:00 UTC" does not.
    named = rf"(?:\bin |[\[(])((?:UTC|GMT) ?[+-][\d:]+|[A-Z/]{{3,9}}\b|(?:{_REGIONS})/[\w/+-]+)"
    dated = re.compile(r"export|creat|generat|erstellt|download|updated|printed", re.I)
    texts += [text for line in lines if not dated.search(line) for text in re.findall(named, line)]
    return next(filter(None, map(_zones_in, texts)), [])


def _zones_in(text: str) -> list[Zone]:
    if (name := re.search(rf"\b({_REGIONS})/[\w/+-]+", text)) and _exists(name[0]):
        return [name[0]]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z]{3})|_", " ", text).upper()
    marks = re.findall(r"\b(?:(?:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?|[A-Z]{3,4}\b)", spaced)
    # Either season's name is often written for local time all year.
    for zone, names in _SEASONS:
        if len(named := [mark for mark in names if mark in marks]) == 2:
            return [zone]
        if named and named[0] not in ("GMT", "WEST"):
            return [zone, fixed_zone(offset_ns(named[0]))]
    known = [offset_ns(mark) for mark in marks if mark != "WEST" and offset_ns(mark) != NAT]
    return [fixed_zone(ns) for ns in known[:1]]
