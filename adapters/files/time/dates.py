"""Dates and times of day as nanoseconds. Each different text is parsed once."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import DAY_NS

from ..table.spelling import distinct

NAT = np.iinfo(np.int64).min
HOUR_NS = DAY_NS // 24
YEARS = (1700, 2250)  # nanoseconds reach from 1677 to 2262

_ONE_WAY = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %m", "%m %Y", "%b %Y")
_DAY_FIRST = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y")
_FORMATS = {
    None: (*_ONE_WAY, *_DAY_FIRST, *_MONTH_FIRST, "%y %m %d"),
    True: _ONE_WAY + _DAY_FIRST,
    False: _ONE_WAY + _MONTH_FIRST,
}
# Where German, Dutch, French and Spanish months begin otherwise than English ones.
_MONTHS = {
    "jan": "ene|jän",
    "feb": "fév",
    "mar": "mär|mrz|mrt|maa",
    "apr": "avr|abr",
    "may": "mai|mei",
    "jun": "juin",
    "jul": "juil",
    "aug": "aoû|ago",
    "oct": "okt",
    "dec": "dez|déc|dic",
}
# Some German files tell the doubled hour's passes apart as 2A and 2B, and their order does too.
_CLOCK = re.compile(r"(\d\d?)(?:[AB]?[:.h]?(\d\d))?(?:[:.]?(\d\d(?:[.,]\d+)?))? ?([ap]m)?", re.I)


def read_dates(cells: pa.Array, day_first: bool | None, intraday: bool) -> list[Array]:
    """Every reading of the dates that the file leaves open. NAT marks a cell that is no date."""
    texts, codes = distinct(cells)
    if day_first is None and re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+", texts[0]):
        day_first = True  # nobody writes month.day.year
    spaced = [" ".join(map(_token, re.findall(r"\d+|[^\W\d]+", text))) for text in texts]
    parsed = []
    for form in _FORMATS[day_first]:
        parsed.append(_parse(spaced, form))
        if form in _ONE_WAY and (parsed[-1] != NAT).all():
            return [parsed[-1][codes]]
    most = max((days != NAT).sum() for days in parsed)
    readings = list(
        {days.tobytes(): days for days in parsed if (days != NAT).sum() == most}.values()
    )
    # Hours run on from one day into the next. Twelve dates alone may as well be twelve months.
    if len(readings) > 1 and len(texts) > (1 if intraday else 12):
        follow = [(np.diff(np.unique(days)) == DAY_NS).sum() for days in readings]
        readings = [days for days, n in zip(readings, follow, strict=True) if n == max(follow)]
    return [days[codes] for days in readings]


def _token(token: str) -> str:
    if token.isdigit():
        return token
    return next((m for m, own in _MONTHS.items() if re.match(own, token.lower())), token[:3])


def _parse(texts: list[str], form: str) -> Array:
    days = pd.to_datetime(texts, format=form, errors="coerce")
    return days.where((days.year >= YEARS[0]) & (days.year <= YEARS[1])).as_unit("ns").asi8


def read_clocks(cells: pa.Array) -> Array:
    """The time since midnight, up to 24:00. An empty cell is midnight, as spreadsheets show it."""
    texts, codes = distinct(cells)
    return np.array([_clock_ns(text) for text in texts])[codes]


def _clock_ns(text: str) -> int:
    parts = _CLOCK.fullmatch(text or "0")
    if parts is None:
        return NAT
    hours, minutes = int(parts[1]), int(parts[2] or 0)
    seconds = float((parts[3] or "0").replace(",", "."))
    if parts[4]:
        hours = hours % 12 + 12 * (parts[4].lower() == "pm")
    ns = (hours * 60 + minutes) * 60 * 10**9 + round(seconds * 1e9)
    return ns if ns <= DAY_NS and minutes < 60 and seconds < 60 else NAT


def usual_spacing(stamps: Array) -> int:
    """The commonest time between neighbouring stamps; 0 for a single one."""
    spacings = np.diff(np.sort(stamps, kind="stable"))
    if len(spacings) and spacings.min() == spacings.max():
        return int(spacings[0])
    values, counts = np.unique(spacings[spacings > 0], return_counts=True)
    return int(values[counts.argmax()]) if len(values) else 0


def closing_midnights(days: Array, clocks: Array) -> Array:
    """Times of day, with 24:00 for a 00:00 that follows the evening of its own date."""
    for order in (slice(None), slice(None, None, -1)):
        own_days, own_clocks = days[order], clocks[order]
        before = np.maximum.accumulate(np.where(own_clocks > 0, np.arange(len(clocks)), 0))
        closes = (own_days[before] == own_days) & (own_clocks[before] > DAY_NS // 2)
        rising = (np.diff(own_clocks) > 0).sum() > (np.diff(own_clocks) < 0).sum()
        if rising and closes[own_clocks == 0].all():
            return np.where(clocks == 0, DAY_NS, clocks)
    return clocks
