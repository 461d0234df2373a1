"""Which columns tell the time, and what they say."""

import re
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from finestep.resamplers.clock import DAY_NS, nanoseconds
from finestep.resamplers.errors import InputError
from finestep.resamplers.task import Array

from .dates import HOUR_NS, NAT, YEARS, read_clocks, read_dates, usual_spacing
from .numbers import is_numeric, read_numbers
from .sheet import Sheet, listing, select
from .spelling import (
    CLOCK_CELL,
    HOUR_RANGE,
    STAMP,
    TIME_NAME,
    as_strings,
    distinct,
    filled,
    matches,
    mostly,
    sample,
    words,
)
from .zones import offset_ns

_END = re.compile(r"\b(end|ende|ending|until|to|bis|tot|fin|eind\w*|end(time|date|zeit\w*))\b")
_START = re.compile(r"\b(start\w*|from|von|anfang|begin\w*|van|début)\b")
_PERIOD = re.compile(r"\b(hour|hours|hr|hh|he|stunde|uur|h?ora|heure|period|periode?|time)\b")
_FIELDS = {
    "year": "year|yyyy|yr|jahr",
    "month": "month|mo|monat",
    "day": "day|dy|dd|tag",
    "hour": "hour|hr|hh|stunde",
    "minute": "minute|mn",
}
# Counts since an origin, by their range: spreadsheets' days, then Unix s, ms, µs and ns.
_COUNTS = (
    (20_000, 80_000, 86_400, -25_569 * 86_400, None),
    *((3e8 * per_s, 5e9 * per_s, 1 / per_s, 0, "UTC") for per_s in (1, 1e3, 1e6, 1e9)),
)


@dataclass(frozen=True)
class Stamps:
    wall: Array  # nanoseconds, as the file's clock shows them
    columns: list[str]  # the one that is read, and then the others that tell the time
    offsets: Array | None = None  # from UTC, where each stamp has one
    zone: str | tzinfo | None = None  # where the column's type has one
    label: str | None = None
    elapsed: Array | None = None  # since the midnight in `wall`, where periods are numbered


def read_stamps(sheet: Sheet, column: str | None, day_first: bool | None) -> Stamps:
    """The stamps of `column`, else the best that the sheet has: in UTC, and of the start."""
    few = {name: sample(cells, 20) for name, cells in sheet.cells.items()}
    dated = _like(few, STAMP)
    spelt = [name for name in dated if not mostly(few[name], r"\d+")]
    dated = [name for name in dated if not spelt or name in spelt or TIME_NAME.search(name)]
    chosen = select([column], list(few))[:1] if column else dated
    if not set(chosen) & set(dated):
        return _from_numbers(sheet, chosen)
    clocks = [name for name in _like(few, CLOCK_CELL) + _like(few, HOUR_RANGE) if name not in dated]

    def rank(name: str) -> tuple[bool, ...]:
        absolute = "utc" in name.lower() or mostly(few[name], r".*:\d\d ?(Z|UTC|[+-][\d:]+)")
        timed = bool(clocks) or mostly(few[name], r".*\d:\d\d.*")
        varies = len(few[name].unique()) > 1 or bool(clocks)
        return not varies, not timed, _label(name) == "end", not absolute

    name = min(chosen, key=rank)
    clocks.sort(key=lambda clock: _label(clock) == "end")
    stamps = _from_text(sheet, name, clocks[0] if clocks else None, day_first)
    others = [other for other in dated + clocks if other not in stamps.columns]
    named = {_label(used) for used in stamps.columns}
    paired = "end" in map(_label, others)
    label = "end" if "end" in named else "start" if paired or "start" in named else None
    return replace(stamps, columns=stamps.columns + others, label=stamps.label or label)


def _like(few: dict[str, pa.Array], pattern: str) -> list[str]:
    """The columns that are mostly of a pattern. One pass serves them all."""
    hits = matches(pa.concat_arrays(list(few.values())), pattern)
    parts = np.split(hits, np.cumsum([len(cells) for cells in few.values()]))
    return [name for name, part in zip(few, parts, strict=False) if 0 < len(part) <= 2 * part.sum()]


def _label(name: str) -> str | None:
    start, end = (bool(pattern.search(words(name))) for pattern in (_START, _END))
    return "start" if start else "end" if end else None


def _from_text(sheet: Sheet, name: str, clock_name: str | None, day_first: bool | None) -> Stamps:
    cells = sheet.cells[name]
    if pa.types.is_timestamp(cells.type):
        _check(sheet, name, ~filled(cells))
        index = pd.DatetimeIndex(cells.to_pandas())
        _check(sheet, name, (index.year < YEARS[0]) | (index.year > YEARS[1]))
        zone = index.tz
        offsets = None if zone is None else np.zeros(len(index), np.int64)
        return Stamps(nanoseconds(index), [name], offsets, zone)
    cells = as_strings(cells)
    if (wall := _plain_iso(cells)) is not None and (wall % DAY_NS).any():
        return Stamps(wall, [name])
    parts, used = _parts(sheet, name, STAMP), [name]
    dates = parts["date"]
    if clock_name and not read_clocks(parts["clock"]).any():
        hours = mostly(sample(sheet.cells[clock_name]), HOUR_RANGE)
        parts = _parts(sheet, clock_name, HOUR_RANGE if hours else CLOCK_CELL)
        used.append(clock_name)
    clocks = read_clocks(parts["clock"])
    _check(sheet, used[-1], clocks == NAT)
    marks, codes = distinct(parts["offset"])
    # In "00:00-01:00" the second time is no offset from UTC if it moves with the first.
    ranged = filled(parts["until"]).any() or sum(m.strip()[:1] == "-" for m in marks) > 2
    offsets = None
    if any(marks) and (filled(parts["until"]).any() or not ranged):
        offsets = np.array([offset_ns(mark) for mark in marks])[codes]
        if (offsets == NAT).all():
            raise sheet.fault(used[-1], 0, "names no zone that is known. Write it as in +01:00.")
        _check(sheet, used[-1], offsets == NAT)
    readings = read_dates(dates, day_first, bool(clocks.any()) or len(dates.unique()) < len(dates))
    _check(sheet, name, readings[0] == NAT)
    if len(readings) > 1:
        row = np.flatnonzero(readings[0] != readings[1])[0]
        raise sheet.fault(
            name,
            row,
            "may have its day or its month first, and no other row settles it. "
            "Give --day-first or --month-first.",
        )
    label = "start" if ranged else "end" if (clocks == DAY_NS).any() else None
    stamps = Stamps(readings[0] + clocks, used, offsets, label=label)
    return stamps if clocks.any() else _with_periods(sheet, stamps)


def _plain_iso(cells: pa.Array) -> Array | None:
    """The commonest spelling, by a parser that is twenty times faster."""
    try:
        return cells.cast(pa.timestamp("ns")).to_numpy().view(np.int64)
    except pa.ArrowInvalid:
        return None


def _parts(sheet: Sheet, name: str, pattern: str) -> dict[str, pa.Array]:
    cells = pc.replace_substring_regex(as_strings(sheet.cells[name]), r"\x{a0}|\x{202f}", " ")
    found = pc.extract_regex(cells, f"(?i)^(?:{pattern})$")
    _check(sheet, name, ~filled(found))
    return {field.name: found.field(field.name) for field in found.type}


def _check(sheet: Sheet, name: str, bad: Array) -> None:
    for row in np.flatnonzero(bad)[:1]:
        raise sheet.fault(
            name, row, "is not a time like those of the other rows. Correct or remove that line."
        )


def _whole_numbers(sheet: Sheet, name: str, most: int) -> Array:
    values = read_numbers(sheet, [name], None, ())[name].values
    _check(sheet, name, ~((values >= 0) & (values <= most) & (values == values.round())))
    return values.astype(np.int64)


def _with_periods(sheet: Sheet, days: Stamps) -> Stamps:
    """Dates that repeat, and a column that counts each day's hours or settlement periods."""
    named = [n for n in sheet.cells if _PERIOD.search(words(n)) and n not in days.columns]
    named = [name for name in named if mostly(sample(sheet.cells[name]), r"\d{1,4}")]
    if not named or len(np.unique(days.wall)) == len(days.wall):
        return days
    numbers, used = _whole_numbers(sheet, named[0], 2400), [*days.columns, named[0]]
    if numbers.max() > 300:  # hhmm
        clocks = (numbers // 100 * 60 + numbers % 100) * 60 * 10**9
        return Stamps(days.wall + clocks, used, label="end" if numbers.max() == 2400 else None)
    per_day = next(count for count in (24, 48, 96, 288) if numbers.max() <= count * 25 // 24)
    clocks = numbers * (DAY_NS // per_day)
    label = "start" if numbers.min() == 0 else "end"
    # Where days have 23 or 25 numbers, these count elapsed time, and not the clock's.
    ends = pd.Series(clocks).groupby(days.wall).max() + (label == "start") * DAY_NS // per_day
    sundays = pd.DatetimeIndex(ends.index).dayofweek == 6
    if (ends > DAY_NS).any() or ((ends == DAY_NS - HOUR_NS) & sundays)[:-1].any():
        return Stamps(days.wall, used, label=label, elapsed=clocks)
    return Stamps(days.wall + clocks, used, label=label)


def _from_numbers(sheet: Sheet, chosen: list[str]) -> Stamps:
    """Stamps from columns for year, month and day, or from a count since an origin."""
    names = list(sheet.cells)
    fields = {
        field: name
        for field, pattern in _FIELDS.items()
        for name in names
        if re.fullmatch(pattern, words(name))
    }
    if {"year", "month", "day"} <= set(fields):
        return _from_fields(sheet, fields)
    named = chosen or [name for name in names if TIME_NAME.search(name)]
    for name in named or names[:1]:
        if not is_numeric(sheet.cells[name], ()):
            continue
        counts = read_numbers(sheet, [name], None, ())[name].values
        for low, high, unit_s, origin_s, zone in _COUNTS:
            if not low < np.median(np.nan_to_num(counts)) < high:
                continue
            _check(sheet, name, ~((counts > low) & (counts < high)))
            seconds = counts * unit_s + origin_s
            wall = (seconds * 1e3 if zone else seconds.round() * 1e3).round().astype(np.int64)
            # Without a name to go by, a load of 45,000 MW would pass for a day in 2023.
            if named or np.mean(np.abs(np.diff(wall)) == usual_spacing(wall)) > 0.9 > 2 / len(wall):
                offsets = np.zeros(len(wall), np.int64) if zone else None
                return Stamps(wall * 10**6, [name], offsets, zone, _label(name))
    raise InputError(
        f"None of its columns holds dates: {listing(names)}. "
        'Give each row a time such as "2024-01-31 00:15".'
    )


def _from_fields(sheet: Sheet, fields: dict[str, str]) -> Stamps:
    limits = {"year": YEARS[1], "month": 12, "day": 31, "hour": 24, "minute": 60}
    parts = {field: _whole_numbers(sheet, name, limits[field]) for field, name in fields.items()}
    _check(sheet, fields["year"], parts["year"] < YEARS[0])
    index = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(parts), errors="coerce"))
    _check(sheet, fields["day"], index.isna())
    label = "end" if np.max(parts.get("hour", 0)) == 24 else None
    return Stamps(nanoseconds(index), list(fields.values()), label=label)
