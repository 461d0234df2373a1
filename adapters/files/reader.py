"""From a user's file to series that the library can take."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import KINDS, LABELS, Array, check_choice
from finestep.resamplers.timeseries import DAY_NS, Step, check_size, to_index

from ..kind_names import kind_from_name
from .formats.open_meteo import as_open_meteo, is_open_meteo
from .formats.pypsa import with_charges_at_ends
from .reading import Reading
from .table.columns import (
    days_as_rows,
    is_identifier,
    is_row_number,
    series_keys,
    series_of_rows,
    units_of_rows,
)
from .table.containers import open_sheet
from .table.numbers import Numbers, is_numeric, read_numbers
from .table.sheet import Sheet, Where, find, listing, quote, select, title_lines, unique_names
from .table.spelling import filled
from .time.dates import HOUR_NS, NAT
from .time.localtime import Rows, place_rows
from .time.stamps import Stamps, read_stamps
from .time.steps import after_month_ends, find_step, snap, typical_year
from .time.zones import Zone, parse_zone, stated_zones
from .units import infer_kind

ByName = str | Mapping[str, str] | None
_EITHER_LABEL = "start or end"


@dataclass(frozen=True)
class _Body:
    """A sheet's numbers, row by row."""

    numbers: dict[str, Numbers]
    texts: list[str]  # the columns without numbers
    series: list[str]  # of a long table; else one, with no name
    codes: Array  # each row's series
    notes: list[str]


def read_series(
    path: str | os.PathLike[str],
    *,
    columns: str | Sequence[str] | None = None,
    tz: Zone | None = None,
    label: ByName = None,
    kind: ByName = None,
    where: Where | None = None,
    step: str | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    time_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read a CSV, gzip, Excel or Parquet file, or standard input for "-".

    Every option settles something that is otherwise taken from the file.

    Args:
        columns: The columns to keep. Names match in any letter case, and `*` is any text.
        tz: The zone of local stamps. Stamps that state their offset are converted to it.
        label: "start", "end" or "middle", or a mapping by column.
        kind: One of the library's `KINDS`, or a mapping by column.
        where: Keeps the rows with these texts, by column: {"Register": "Offtake*"}.
        step: The data's step, such as "1h".
        day_first: Whether 01/02/2024 is in February.
        decimal: The decimal mark, "." or ",".
        missing: More cell texts that stand for a gap.
        time_column: The column of stamps, where there are several.
        sheet: The worksheet of an Excel file.
        encoding: That of a text file, if not UTF-8.

    Raises:
        InputError: The file cannot be read, or leaves open something that an option settles.
    """
    zone = None if tz is None else parse_zone(tz)
    labels, kinds = _choices("label", label, LABELS), _choices("kind", kind, KINDS)
    if decimal is not None:
        check_choice("decimal mark", decimal, (".", ","))
    wanted = [columns] if isinstance(columns, str) else [str(name) for name in columns or ()]
    try:
        table = days_as_rows(open_sheet(path, encoding, sheet)).where(where or {})
        stamps = read_stamps(table, time_column, day_first)
        body = _read_body(table, stamps, wanted, decimal, missing)
        about = _descriptions(table, body)
        timed, moved = _on_clock(table, stamps, body, list(about), zone, labels.get("*"), step)
        if len(body.series) > 1 and (
            later := [p for p in wanted if not find(p, list(body.numbers))]
        ):
            timed = timed.only(select(later, list(timed.frame)))
        reading = _understood(timed, about, kinds)
        if is_open_meteo(table, reading.step):
            reading = as_open_meteo(reading, "*" in labels)
        reading = _with_labels(reading, labels)
        reading = with_charges_at_ends(reading)
        return reading if moved is None else reading.relabelled(moved)
    except InputError as error:
        # Other libraries' messages, which are quoted, may span lines or hold the file's bytes.
        cause = "".join(char if char.isprintable() else " " for char in str(error))
        raise InputError(f"{'standard input' if str(path) == '-' else path}: {cause}") from error


def _choices(what: str, option: ByName, choices: Collection[str]) -> dict[str, str]:
    """An option by pattern of names, with the one for all columns first."""
    given = {"*": option} if isinstance(option, str) else dict(option or {})
    for value in given.values():
        check_choice(what, value, choices)
    return dict(sorted(given.items(), key=lambda item: item[0] != "*"))


def _read_body(
    sheet: Sheet, stamps: Stamps, wanted: list[str], decimal: str | None, missing: Sequence[str]
) -> _Body:
    rest = {name: cells for name, cells in sheet.cells.items() if name not in stamps.columns}
    numeric = [name for name, cells in rest.items() if is_numeric(cells, missing)]
    texts = list(filterfalse(set(numeric).__contains__, rest))
    # Beside text, or without a name, an empty column is a blank remark and no series.
    values = [
        name
        for name in numeric
        if not is_row_number(name, rest[name])
        and (filled(rest[name]).any() or not (texts or name.startswith("column_")))
    ]
    instants = stamps.wall + (0 if stamps.elapsed is None else stamps.elapsed)
    keys = series_keys(sheet, instants, texts, values)
    values = [n for n in values if n not in keys and not (keys and is_identifier(rest[n]))]
    series, codes = series_of_rows(sheet, keys)
    notes = [f"one series for each {listing(keys)}"] if keys else []
    own = [pattern for pattern in wanted if not keys or find(pattern, list(rest))]
    if own:
        values = select(own, list(rest))
    elif left_out := [name for name in texts if name not in keys]:
        notes.append(f"left out as text: {listing(left_out, 5)}")
        values = values or left_out[-1:]  # so that the message shows a cell
    if not values:
        raise InputError("It has times but no values. Check the export that gave it.")
    numbers = read_numbers(sheet, values, decimal, missing)
    if marks := sorted({f"{n.code:g}" for n in numbers.values() if n.code is not None}):
        notes.append(f"{' and '.join(marks)} taken as missing")
    return _Body(numbers, texts, series, codes, sheet.notes + notes)


def _on_clock(
    sheet: Sheet,
    stamps: Stamps,
    body: _Body,
    names: list[str],
    tz: Zone | None,
    label: str | None,
    step: str | None,
) -> tuple[Reading, str | None]:
    """The series on their step with their label, and another label to move them to, if any."""
    values = np.array([numbers.values for numbers in body.numbers.values()])
    (wall, ends), notes = snap(stamps.wall), list(body.notes)
    if wall is not stamps.wall:
        notes.append("stamps rounded to their step")
    if (one_year := typical_year(wall)) is not None:
        wall = one_year
        notes.append("the months of a typical year are put into one year")
    shown = stamps.label or ("end" if ends else None)
    spacings = np.diff(wall + (0 if stamps.elapsed is None else stamps.elapsed))
    order = slice(None, None, -1 if (spacings < 0).sum() > (spacings > 0).sum() else 1)
    offsets, elapsed = (a if a is None else a[order] for a in (stamps.offsets, stamps.elapsed))
    values, lines, codes = values[:, order], sheet.lines[order], body.codes[order]
    rows = Rows(
        replace(stamps, wall=wall[order], offsets=offsets, elapsed=elapsed),
        lines,
        codes,
        (np.abs(values) > 0).any(0),
    )
    placed = place_rows(rows, tz, stated_zones(stamps.said, sheet.titles), shown or label)
    if placed.inferred:
        notes.append("zone taken from the clock change (else give --tz)")
    kept, repeated = _distinct_rows(placed.utc, codes, values, lines)
    if repeated:
        notes.append(f"left out {repeated} rows that repeat others")
    instants, first, at = np.unique(placed.utc[kept], return_index=True, return_inverse=True)
    index = to_index(instants, placed.zone).rename("time")
    shown, moved = shown or placed.label, "end" if stamps.spans and label == "end" else None
    if (month_ends := after_month_ends(index)) is not None:
        index, shown, moved = month_ends, "end", label or "start"
    found = find_step(index, lines[kept][first], step)
    check_size(len(index) * len(values) * len(body.series), "one column for each series")
    wide = np.full((len(values), len(body.series), len(index)), np.nan)
    wide[:, codes[kept], at] = values[:, kept]
    frame = pd.DataFrame(wide.reshape(-1, len(index)).T, index, names, copy=False)
    if not moved:
        shown = label or shown or _label_of_span(index, found)
    labels = dict.fromkeys(names, shown or "start")
    return Reading(frame, found, dict.fromkeys(names, "mean"), labels, notes=notes), moved


def _distinct_rows(utc: Array, codes: Array, values: Array, lines: Array) -> tuple[Array, int]:
    """The rows to keep, and how many only repeat another. Rows that disagree are refused."""
    real = np.flatnonzero(utc != NAT)
    if not len(real):
        raise InputError("All its rows lie in an hour that the clocks skip. Check --tz.")
    if (np.diff(utc[real]) > 0).all():
        return real, 0
    rows = real[np.lexsort((utc[real], codes[real]))]
    again = np.flatnonzero((np.diff(utc[rows]) == 0) & (np.diff(codes[rows]) == 0))
    one, other = values[:, rows[again]], values[:, rows[again + 1]]
    differ = ((one != other) & ~(np.isnan(one) & np.isnan(other))).any(0)
    if differ.any():
        at = again[differ][0]
        first, second = sorted(lines[rows[at : at + 2]])
        raise InputError(
            f"Line {second} has the same time as line {first}, and other values. If the clocks "
            "went back then, give --tz. If the rows are of different series, keep one with "
            "--where COLUMN=TEXT. Else remove one of the duplicates."
        )
    return np.delete(rows, again + 1), len(again)


def _label_of_span(index: pd.DatetimeIndex, step: Step) -> str:
    """Whole days that run from 00:15 to midnight are stamped at the intervals' ends."""
    first, last = index[[0, -1]].tz_localize(None).as_unit("ns").asi8 % DAY_NS
    if first != step.ns or last != 0:
        return "start"
    return "end" if step.ns < HOUR_NS else _EITHER_LABEL  # hours may be days of another zone


def _descriptions(sheet: Sheet, body: _Body) -> dict[str, list[str]]:
    """For each series' name, the texts that may tell its kind, the most telling first."""
    said = r"(?:\b(?:unit[sée]?|einheit|eenheid)\b\W*|\bin |[\[(])((?:\w+ ?/ ?|[€$£]/)?[kMG]?Wh?)\b"
    legends = tuple(sheet.legend[name] for name in sheet.cells if name in sheet.legend)
    general = [line for line in title_lines(sheet.titles) if not line.endswith(legends)]
    stated = re.findall(said, " ".join(general), re.I)
    titled = stated[0] if len(set(map(kind_from_name, stated))) == 1 else ""
    members = pd.Series(body.codes).groupby(body.codes).indices if body.texts else {}
    names, texts = [], []
    for column, numbers in body.numbers.items():
        for code, series in enumerate(body.series):
            name = series if series and len(body.numbers) == 1 else f"{series} {column}".strip()
            units = units_of_rows(sheet, body.texts, members[code]) if body.texts else []
            if len(units) > 1:
                raise InputError(
                    f"{quote(name)} comes in several units: {listing(units)}. "
                    "Keep the rows of one with --where COLUMN=TEXT."
                )
            own = f"{series} {column} {sheet.about.get(column, '')} {numbers.unit}"
            # A unit column belongs to the value beside it, unless that names its own.
            beside = (
                "" if units and len(body.numbers) > 1 and kind_from_name(own) else " ".join(units)
            )
            names.append(name)
            texts.append(
                [f"{own} {beside}", f"{own} {sheet.legend.get(column, '')}", f"{own} {titled}"]
            )
    return dict(zip(unique_names(names), texts, strict=True))


def _understood(timed: Reading, about: dict[str, list[str]], kinds: dict[str, str]) -> Reading:
    """The reading with each column's kind: the user's, else the file's."""
    names = list(timed.frame)
    if timed.frame.isna().all(axis=None):
        raise InputError(f"There are no values in {listing(names)}, only gaps. Choose --column.")
    shown = {
        name: next(filter(None, (infer_kind(text, values) for text in about[name])), None)
        for name, values in zip(names, timed.frame.to_numpy().T, strict=True)
    }
    # One kind for all columns must not smooth or divide the price that stands beside them.
    spared = {"step"} if set(shown.values()) != {"step"} else set()
    given = {name: kinds["*"] for name in names if "*" in kinds and shown[name] not in spared}
    given |= _by_column(kinds, names)
    settled = {name: given.get(name) or shown[name] or "mean" for name in names}
    for name, either in settled.items():
        if either not in KINDS:
            flags = (f"--kind {quote(f'{name}={kind}')}" for kind in either.split(" or "))
            raise InputError(
                f"The header does not settle whether {quote(name)} is {either}, and the wrong "
                f"kind would spoil it. Give {' or '.join(flags)}."
            )
    doubts = [
        f"{quote(name)} looks like kind {shown[name]}, and is taken as {kind} as told"
        for name, kind in given.items()
        if shown[name] in ("sum", "step", "cumulative") and kind != shown[name]
    ]
    assumed = [name for name in names if not shown[name] and name not in given]
    notes = timed.notes + doubts[:3]
    return replace(timed, kinds=settled, assumed=assumed, told=set(given), notes=notes)


def _with_labels(reading: Reading, given: dict[str, str]) -> Reading:
    """The reading with each column's label: the user's, else the file's."""
    labels = reading.labels | _by_column(given, list(reading.labels))
    if any(labels[name] == _EITHER_LABEL for name in reading.having("mean", "sum", "step")):
        first = reading.frame.index[0]
        raise InputError(
            f"It runs from {first:%H:%M} to a midnight, so its stamps may mark the ends of their "
            "intervals, or the starts in another zone's days. Give --label end or --label start."
        )
    labels = {name: label if label in LABELS else "start" for name, label in labels.items()}
    return replace(reading, labels=labels)


def _by_column(option: dict[str, str], names: list[str]) -> dict[str, str]:
    patterns = {key: value for key, value in option.items() if key != "*"}
    return {name: value for key, value in patterns.items() for name in select([key], names)}
