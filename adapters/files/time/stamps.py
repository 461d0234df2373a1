"""Which columns tell the time, and what they say."""

import re
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from finestep.resamplers import InputError
from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import DAY_NS, IRREGULAR, Step, nanoseconds

from ...kind_names import words
from ..names import listing, select
from ..table.columns import row_numbers
from ..table.numbers import is_numeric, read_numbers
from ..table.sheet import Sheet
from ..table.spelling import (
    CLOCK_CELL,
    DOTTED_CLOCK,
    HOUR_RANGE,
    STAMP,
    TIME_NAME,
    as_strings,
    distinct,
    filled,
    iso_times,
    matches,
    mostly,
    sample,
)
from .dates import HOUR_NS, NAT, YEARS, closing_midnights, read_clocks, read_dates, usual_spacing
from .steps import TYPICAL_LEAP_YEAR, TYPICAL_YEAR
from .zones import offset_ns, parse_zone

_END = re.compile(r"\b(end|ende|ending|until|to|bis|tot|fin|eind\w*|end(time|date|zeit\w*))\b")
_START = re.compile(r"\b(start\w*|from|von|anfang|begin\w*|van|début)\b")
_TITLED_END = re.compile(
    r"end of (the |each )?(period|interval|hour)|(period|interval|hour)[ -]ending|intervallende",
    re.I,
)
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
    spans: bool = False  # whether each row states both its start and its end
    said: str = ""  # the text that stands with the stamps, and may name their zone
    elapsed: Array | None = None  # since the midnight in `wall`, where periods are numbered
    notes: tuple[str, ...] = ()

    @property
    def counted(self) -> Array:
        """`wall`, with the time that numbered periods have counted since."""
        return self.wall if self.elapsed is None else self.wall + self.elapsed


def read_stamps(
    sheet: Sheet, column: str | None, day_first: bool | None, step: str | None
) -> Stamps:
    """The stamps of `column`, else the best that the sheet has: in UTC, and of the start.

    `step` is the user's, which rows need that are only numbered.
    """
    few = {name: sample(cells, 20) for name, cells in sheet.cells.items()}
    dated = _like(few, STAMP)
    spelt = [name for name in dated if not mostly(few[name], r"\d+")]
    dated = [name for name in dated if not spelt or name in spelt or TIME_NAME.search(name)]
    chosen = select([column], list(few))[:1] if column else dated
    if not set(chosen) & set(dated):
        return _from_numbers(sheet, chosen, step)
    dotted = [name for name in _like(few, DOTTED_CLOCK) if TIME_NAME.search(name)]
    clocks = {
        **dict.fromkeys(dotted, DOTTED_CLOCK),
        **{name: form for form in (CLOCK_CELL, HOUR_RANGE) for name in _like(few, form)},
    }
    clocks = {name: form for name, form in clocks.items() if name not in dated}

    def rank(name: str) -> tuple[bool, ...]:
        absolute = "utc" in name.lower() or mostly(few[name], r".*:\d\d ?(Z|UTC|[+-][\d:]+)")
        timed = bool(clocks) or mostly(few[name], r".*\d:\d\d.*")
        varies = len(few[name].unique()) > 1 or bool(clocks)
        return not varies, not timed, _label(name) == "end", not absolute

    name = min(chosen, key=rank)
    clock = min(clocks.items(), key=lambda item: _label(item[0]) == "end", default=None)
    stamps = _from_text(sheet, name, clock, day_first)
    others = [other for other in (*dated, *clocks) if other not in stamps.columns]
    named = {_label(used) for used in stamps.columns}
    spans = stamps.spans or ("end" not in named and "end" in map(_label, others))
    label = "start" if spans else "end" if "end" in named else stamps.label or _label(name)
    if label is None and any(_TITLED_END.search(" ".join(row)) for row in sheet.titles):
        label = "end"
    zones = [n for n in few if re.fullmatch(r"(time ?zone|zeitzone|tz)\b.*", words(n))]
    said = [*stamps.columns, *(sheet.about.get(used, "") for used in stamps.columns), stamps.said]
    said += [text for zone in zones[:1] for text in distinct(sheet.cells[zone])[0][:2]]
    fields = [n for n in few if re.fullmatch("|".join(_FIELDS.values()), words(n))]
    fields = [n for n in fields if n not in stamps.columns and mostly(few[n], r"\d{1,4}")]
    columns = stamps.columns + others + zones + (fields if len(fields) > 2 else [])
    return replace(stamps, columns=columns, label=label, spans=spans, said=" ".join(said))


def stated_spans(
    sheet: Sheet, stamps: Stamps, day_first: bool | None
) -> tuple[Array, Array] | None:
    """Each row's start and end on the file's clock, where both are whole stamps."""
    if not stamps.spans:
        return None
    cells = next((sheet.cells[name] for name in stamps.columns if _label(name) == "end"), None)
    if cells is None:
        starts = as_strings(sheet.cells[stamps.columns[0]])
        cells = pc.replace_substring_regex(starts, r"^.*?\d(\s+([-–]|to|bis)\s+|/(\d{4}-))", r"\3")
    if not matches(as_strings(cells), STAMP).all():
        return None
    return stamps.wall, _from_text(
        replace(sheet, cells={"end": cells}), "end", None, day_first
    ).wall


def _like(few: dict[str, pa.Array], pattern: str) -> list[str]:
    """The columns that are mostly of a pattern. One pass serves them all."""
    hits = matches(pa.concat_arrays(list(few.values())), pattern)
    parts = np.split(hits, np.cumsum([len(cells) for cells in few.values()]))
    return [name for name, part in zip(few, parts, strict=False) if 0 < len(part) <= 2 * part.sum()]


def _label(name: str) -> str | None:
    start, end = (bool(pattern.search(words(name))) for pattern in (_START, _END))
    return "start" if start else "end" if end else None


def _from_text(
    sheet: Sheet, name: str, clock: tuple[str, str] | None, day_first: bool | None
) -> Stamps:
    cells = sheet.cells[name]
    if pa.types.is_timestamp(cells.type):
        _check(sheet, name, ~filled(cells))
        times = cells.view(pa.timestamp(cells.type.unit)).to_numpy()
        years = times.astype("M8[Y]").view(np.int64) + 1970
        _check(sheet, name, (years < YEARS[0]) | (years > YEARS[1]))
        zone = parse_zone(cells.type.tz) if cells.type.tz else None
        offsets = None if zone is None else np.zeros(len(times), np.int64)
        return Stamps(times.astype("M8[ns]").view(np.int64), [name], offsets, zone)
    cells = as_strings(cells)
    if (wall := iso_times(cells)) is not None and (wall % DAY_NS).any():
        clocks = closing_midnights(wall - wall % DAY_NS, wall % DAY_NS)
        label = "end" if (clocks == DAY_NS).any() else None
        return Stamps(wall - wall % DAY_NS + clocks, [name], label=label)
    parts, used = _parts(sheet, name, STAMP), [name]
    dates = parts["date"]
    if clock and not read_clocks(parts["clock"]).any():
        parts, used = _parts(sheet, *clock), [name, clock[0]]
    clocks = read_clocks(parts["clock"])
    _check(sheet, used[-1], clocks == NAT)
    marks, codes = distinct(parts["offset"])
    until = bool(filled(parts["until"]).any())
    # In "00:00-01:00" the second time is no offset from UTC if it moves with the first.
    spans = until or sum(mark.strip()[:1] == "-" for mark in marks) > 2
    offsets, said = None, " ".join([str(cells[0]), *marks[:3]])
    # Some files name the season only around a clock change, which the rows' order settles too.
    if any(marks) and (until or not spans) and not ("" in marks and "".join(marks).isalpha()):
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
    if offsets is None and not spans:
        clocks = closing_midnights(readings[0], clocks)
    label = "end" if (clocks == DAY_NS).any() else None
    stamps = Stamps(readings[0] + clocks, used, offsets, label=label, spans=spans, said=said)
    return stamps if clocks.any() else _with_periods(sheet, stamps)


def _parts(sheet: Sheet, name: str, pattern: str) -> dict[str, pa.Array]:
    cells = pc.replace_substring_regex(as_strings(sheet.cells[name]), r"\x{a0}|\x{202f}", " ")
    found = pc.extract_regex(cells, f"(?i)^(?:{pattern})$")
    _check(sheet, name, ~filled(found))
    return {field.name: found.field(field.name) for field in found.type}


def _check(sheet: Sheet, name: str, bad: Array) -> None:
    if bad.any():
        row = int(bad.argmax())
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
    named += ["column_2"] * (days.columns == ["column_1"] and len(sheet.cells) > 2)  # no header
    named = [
        name
        for name in named
        if name in sheet.cells and mostly(sample(sheet.cells[name]), r"\d{1,4}")
    ]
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
    sundays = pd.DatetimeIndex(ends.index).day_of_week == 6
    if (ends > DAY_NS).any() or ((ends == DAY_NS - HOUR_NS) & sundays)[:-1].any():
        return Stamps(days.wall, used, label=label, elapsed=clocks)
    return Stamps(days.wall + clocks, used, label=label)


def _from_numbers(sheet: Sheet, chosen: list[str], step: str | None) -> Stamps:
    """Stamps from columns for year, month and day, a count since an origin, or rows' numbers."""
    names = list(sheet.cells)
    fields = {
        field: name
        for field, pattern in _FIELDS.items()
        for name in names
        if re.fullmatch(pattern, words(name))
    }
    if {"year", "month", "day"} <= set(fields):
        return _from_fields(sheet, fields)
    if "year" in fields and (counted := [name for name in names if words(name) == "doy"]):
        return _from_day_of_year(sheet, fields["year"], counted[0], fields.get("hour"))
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
            regular = (np.abs(np.diff(wall)) == usual_spacing(wall)).sum()
            if named or regular > max(0.9 * (len(wall) - 1), 1):
                offsets = np.zeros(len(wall), np.int64) if zone else None
                return Stamps(wall * 10**6, [name], offsets, zone, _label(name), said=name)
    for name in dict.fromkeys(named + names[:1]):
        if (numbers := row_numbers(sheet.cells[name])) is not None:
            return _from_row_numbers(name, numbers, step)
    raise InputError(
        f"None of its columns holds dates: {listing(names, 10)}. "
        'Give each row a time such as "2024-01-31 00:15".'
    )


def _from_row_numbers(name: str, numbers: Array, step: str | None) -> Stamps:
    """Steps since the start of a typical year. If they count from 1, they mark ends."""
    if step in (None, IRREGULAR):
        raise InputError(
            "None of its columns holds dates, and its rows are only numbered. Give their step, "
            "as in --step 1h."
        )
    length = Step.parse(str(step), "--step")
    if int(numbers[-1]) * length.ns > (YEARS[1] - TYPICAL_LEAP_YEAR) * 365 * DAY_NS:
        raise InputError(f"{numbers[-1]:,} steps of {length} are centuries. Check --step.")
    year = TYPICAL_LEAP_YEAR if len(numbers) * length.ns == 366 * DAY_NS else TYPICAL_YEAR
    wall = length.stamps(pd.Timestamp(year, 1, 1).value, numbers[0], numbers[-1] + 1, None)
    note = f"numbered rows are taken as steps of {length} since the start of {year}"
    return Stamps(wall, [name], label="end" if numbers[0] == 1 else "start", notes=(note,))


def _from_fields(sheet: Sheet, fields: dict[str, str]) -> Stamps:
    limits = {"year": YEARS[1], "month": 12, "day": 31, "hour": 24, "minute": 60}
    parts = {field: _whole_numbers(sheet, name, limits[field]) for field, name in fields.items()}
    _check(sheet, fields["year"], parts["year"] < YEARS[0])
    index = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(parts), errors="coerce"))
    _check(sheet, fields["day"], index.isna())
    label = "end" if np.max(parts.get("hour", 0)) == 24 else None
    return Stamps(nanoseconds(index), list(fields.values()), label=label)


def _from_day_of_year(sheet: Sheet, year: str, day: str, hour: str | None) -> Stamps:
    years = _whole_numbers(sheet, year, YEARS[1])
    _check(sheet, year, years < YEARS[0])
    wall = (years - 1970).astype("M8[Y]").astype("M8[ns]").view(np.int64)
    wall += (_whole_numbers(sheet, day, 366) - 1) * DAY_NS
    if hour is None:
        return Stamps(wall, [year, day])
    hours = _whole_numbers(sheet, hour, 24)
    return Stamps(
        wall + hours * HOUR_NS, [year, day, hour], label="end" if hours.max() == 24 else None
    )
