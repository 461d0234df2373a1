"""Where the table is in a text: its separator, titles, header, rows and footer.

The stamps give it away: the table is the part in which one column holds a time, row after row.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import cast

import numpy as np

from finestep.resamplers import InputError
from finestep.resamplers.core import Array
from finestep.resamplers.gaps import Runs

from ..names import quote, unique_names
from .cells import line_numbers, split_cells
from .sheet import Sheet
from .spelling import FIGURE, STAMP, TIME_NAME, YEARLESS, as_strings, filled, iso_times, matches

SEPARATORS = ("\t", ";", "|", ",", " ")  # of two that fit, the first: a comma may be a decimal
HEAD_LINES = 400
type Row = list[str]
_DATED = f"{STAMP}|{YEARLESS}"

_TOTAL = re.compile(
    r"tota|sum|som|gesamt|mean|average|avg|mittel|durchschnitt|m[ai][xn]|count|anzahl|Σ", re.I
)
_LEGEND = re.compile(r"[#\s]*(?:\d+\. )?(?:([A-Z][A-Z\d_]+)\.? (?![:=])|(.{1,60}?) ?[:=] )(.+)")
_UNIT = re.compile(r"[\[(].*[\])]|-|%|°\w?|[kMGm]?(Wh?|VA|var|V|A)|\S{1,4}/\S{1,4}|m[³3m]|", re.I)


@dataclass(frozen=True)
class _Head:
    """The first rows of a text, split at one separator."""

    separator: str
    rows: list[Row]
    starts: list[int]  # the number of lines before each row
    marker: str  # the pattern of a stamp
    column: int  # the one that holds it
    marked: Array  # the rows that do


def read_tables(text: str) -> list[Sheet]:
    """The text's table, or each of several that stand below each other."""
    if "\r" in text:
        text = re.sub(r"\r*\n|\r", "\n", text)
    if not text or text.isspace():
        raise InputError("It is empty. Check the export that gave it.")
    found = _read_table(text, 0, True)
    if isinstance(found, Sheet):
        return [found]
    lines = text.split("\n")
    texts = {
        start: "\n".join(lines[start:stop]) + "\n"
        for start, stop in pairwise([0, *found, len(lines)])
    }
    return [cast(Sheet, _read_table(own, start, False)) for start, own in texts.items()]


def _read_table(text: str, above: int, may_split: bool) -> Sheet | list[int]:
    """The table of a text that has `above` lines before it; or where further tables begin."""
    lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    # Of a wide table, a few rows are as telling as hundreds.
    head = _survey(lines[: 40 + np.searchsorted(np.cumsum(list(map(len, lines))), 100_000)])
    first = _first_row(head)
    head = replace(head, starts=[start + above for start in head.starts])
    width = Counter(len(head.rows[row]) for row in head.marked if row >= first).most_common()[0][0]
    header, below, titles = _header(head, first, width)
    if head.separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        header = [""] * (len(header) == width - 1) + header  # one name for date and time
    names = unique_names(header or [""] * width)
    skipped = head.starts[first]
    body = text.split("\n", skipped - above)[-1]
    columns, long_rows = split_cells(body, head.separator, width, len(names), skipped)
    numbers = line_numbers(body, columns, head.separator, skipped)
    whole = Sheet(dict(zip(names, columns, strict=False)), numbers)
    if head.column >= len(names):
        raise _too_long(skipped + 1, len(names))
    times = columns[head.column]
    all_iso = head.marker == _DATED and iso_times(times) is not None
    stamped = np.ones(len(times), bool) if all_iso else matches(times, head.marker)
    if may_split and (starts := _further_tables(whole, head.column, stamped, head.rows[:first])):
        return starts
    for row in long_rows:
        if stamped[row]:
            raise _too_long(whole.lines[row], len(names))
    footer, notes = _other_rows(whole, names[head.column], stamped, head.rows[:first])
    entries = (_LEGEND.match(" ".join(row)) for row in titles + footer)
    legend = {entry[1] or entry[2]: entry[3] for entry in entries if entry}
    about = {n: " ".join(row[i] for row in below if i < len(row)) for i, n in enumerate(names)}
    sheet = whole if stamped.all() else whole.take(np.flatnonzero(stamped))
    return replace(
        sheet, about=about, legend=legend, titles=titles, separator=head.separator, notes=notes
    )


def _survey(lines: list[str]) -> _Head:
    """The separator and the column that give the most stamps; plain numbers only if none do."""
    heads: dict[str, list[_Head]] = {_DATED: [], FIGURE: []}
    for separator in SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        rows, starts = _rows(lines, separator)
        widths = np.array([len(row) * (len(row) > 1) for row in rows], int)
        cells = as_strings([cell for row in rows if len(row) > 1 for cell in row])
        in_row = np.repeat(np.arange(len(rows)), widths)
        in_column = np.arange(len(cells)) - (widths.cumsum() - widths)[in_row]
        # "Exported,2024-01-31" is a title, however many like it stand above a short table.
        weights = [0.01 if len(row) == 2 and row[0][:1].isalpha() else 1 for row in rows]
        for marker, found in heads.items():
            if (hits := matches(cells, marker)).any():
                counts = np.bincount(in_column[hits], np.take(weights, in_row[hits]))
                # Numbers as names, and a row of totals, give the other columns more figures.
                slack = min(2, counts.max() // 3) if marker == FIGURE else 0
                column = int(np.argmax(counts >= counts.max() - slack))
                marked = in_row[hits & (in_column == column)]
                found.append(_Head(separator, rows, starts, marker, column, marked))
        if heads[_DATED] and 2 * len(heads[_DATED][-1].marked) > len(lines):
            break
    stamps, figures = (max(found, key=_strength, default=None) for found in heads.values())
    if stamps and figures:  # a date in a title does not make a table of Unix times one of dates
        counted = sum(figures.rows[row][0][:1].isdigit() for row in figures.marked)
        return stamps if 2 * len(stamps.marked) > counted else figures
    if figures and figures.separator == " " and sum(map(bool, lines)) == 1:
        figures = None  # a header alone, with a name such as "House 2"
    if best := stamps or figures:
        return best
    raise InputError(
        f"It has no rows of a time and a value in its first {HEAD_LINES} lines. "
        'A row looks like "2024-01-31 00:15,4.2".'
    )


def _strength(head: _Head) -> float:
    # Spaces split anything, also a stamp from its time of day.
    return len(head.marked) / (3 if head.separator == " " else 1)


def _rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    spaced = (" ".join(line.split()) if separator == " " else line for line in lines)
    reader = csv.reader(
        (f"{line}\n" for line in spaced), delimiter=separator, skipinitialspace=True
    )
    try:
        read = [
            ([cell.strip().replace("\n", " ") for cell in row], reader.line_num) for row in reader
        ]
    except csv.Error:  # a cell of 128 kB: not this separator
        return [], []
    return [row for row, _ in read], [0, *(end for _, end in read)]


def _has_figure(row: Row, beside: int) -> bool:
    return bool(matches(as_strings(row[:beside] + row[beside + 1 :]), FIGURE).any())


def _is_blank(row: Row) -> bool:
    return not any(map(str.isalnum, "".join(row)))


def _is_header(row: Row, time: int) -> bool:
    named = any(TIME_NAME.search(cell) or cell.lower() == "year" for cell in row[: time + 1])
    return named and len(row) > 1 and all(row[:2]) and not _has_figure(row, time)


def _first_row(head: _Head) -> int:
    """The first row of data. A title may hold a date too, but the header comes after it."""
    marked = set(head.marked.tolist())
    width = Counter(len(head.rows[row]) for row in marked).most_common()[0][0]
    full = (r for r in head.marked if len(head.rows[r]) == width)
    first = next((r for r in full if _has_figure(head.rows[r], head.column)), head.marked[-1])
    # A spreadsheet pads a row of facts about the site to the table's width.
    below = head.rows[first + 1] if first + 2 in marked and first + 1 not in marked else []
    if len(marked) > 3 and _is_header(below, head.column):
        return int(first + 2)
    for row in range(first - 1, -1, -1):
        cells = head.rows[row]
        if row in marked:
            first = row
        elif not (_is_blank(cells) or _has_figure(cells, head.column)):
            break
    return int(first)


def _header(head: _Head, first: int, width: int) -> tuple[Row, list[Row], list[Row]]:
    """The names, the rows of units below them, and the titles above them."""
    above = [(n, row) for n, row in enumerate(head.rows[:first]) if not _is_blank(row)]
    rows, time = [row for _, row in above], head.column
    fitting = [
        n
        for n, row in enumerate(rows[-4:], max(len(rows) - 4, 0))
        if len(row) > max(time, 1) and any(row[:time] + row[time + 1 :])
    ]
    wide = [n for n in fitting if len(rows[n]) >= width] or [
        n for n in fitting if n == len(rows) - 1
    ]
    if not wide:
        return [], [], rows
    named = [n for n in wide if not all(map(_UNIT.fullmatch, rows[n][:time] + rows[n][time + 1 :]))]
    timed = [n for n in wide if TIME_NAME.search(rows[n][time]) and not _has_figure(rows[n], time)]
    at = ([n for n in timed if n in named] or timed[:1] or named or wide)[-1]
    # What looks like the header may be the first row of data, with its stamp spoilt.
    wordy = [n for n in wide if n < at and all(rows[n]) and not _has_figure(rows[n], time)]
    spoilt = (wordy and not TIME_NAME.search(rows[at][time])) or rows[at][time][:1].isdigit()
    for n in range(at if spoilt else at + 1, len(rows)):
        if n in wide and _has_figure(rows[n], time) and not _TOTAL.search(rows[n][time]):
            raise InputError(f"Line {head.starts[above[n][0]] + 1}: {_no_time(rows[n][time])}")
    names = [re.sub(r"^'(?=[=+@-])", "", name) for name in rows[at]]
    names[0] = names[0].lstrip("# ")
    grouped = at - 1 in wide and not matches(as_strings(rows[at - 1]), STAMP).any()
    if len(set(filter(None, names))) < sum(map(bool, names)) and grouped:
        group = ""
        for n, (over, name) in enumerate(zip(rows[at - 1], names, strict=False)):
            group = over or group  # a merged cell names its group once
            names[n] = f"{group} {name}".strip() if name else ""
    return names, rows[at + 1 :], rows[:at]


def _further_tables(sheet: Sheet, time: int, stamped: Array, top: list[Row]) -> list[int]:
    """How many lines stand above each later table, which has a title or a header of its own."""
    breaks, starts = Runs.of(~stamped), list[int]()
    if not len(breaks):
        return starts
    repeats = {"".join(row) for row in top}
    used = np.any([filled(column.take(breaks.at)) for column in sheet.cells.values()], axis=0)
    for run in np.unique(breaks.run[used & (breaks.stop[breaks.run] < len(stamped))]):
        rows = {
            row: [column[row].as_py() for column in sheet.cells.values()]
            for row in range(max(breaks.start[run], breaks.stop[run] - 20), breaks.stop[run])
        }
        rows = {row: cells for row, cells in rows.items() if not _is_blank(cells)}
        rows = {
            n: c
            for n, c in rows.items()
            if not (_has_figure(c, time) and _TOTAL.search("".join(c)))
        }
        headed = any(_is_header(cells, time) for cells in rows.values())
        if headed and any("".join(cells) not in repeats for cells in rows.values()):
            starts.append(int(sheet.lines[min(rows)]) - 1)
    return starts


def _other_rows(
    sheet: Sheet, time: str, stamped: Array, top: list[Row]
) -> tuple[list[Row], list[str]]:
    """The footer, and a note on its totals. Any other row without a stamp must hold no data."""
    rows = np.flatnonzero(~stamped)
    if not len(rows):
        return [], []
    used = np.any([filled(column.take(rows)) for column in sheet.cells.values()], axis=0)
    last, at = np.flatnonzero(stamped).max(initial=-1), list(sheet.cells).index(time)
    apart = min(rows[~used & (rows > last)], default=len(stamped))
    repeats = {"".join(row) for row in top}
    footer, totals = [], []
    for row in rows[used]:
        cells = [column[row].as_py() for column in sheet.cells.values()]
        text = "".join(cells)
        if _is_blank(cells) or text in repeats:
            continue
        figures = _has_figure(cells, at)
        if figures and _TOTAL.search(text):
            totals.append(str(sheet.lines[row]))
        elif not text.startswith("#") and (
            row < last
            or cells[at][:1].isdigit()
            or (figures and row < apart and ":" not in cells[0])
        ):
            raise InputError(f"Line {sheet.lines[row]}: {_no_time(cells[at])}")
        footer.append(cells)
    lines = ", ".join(islice(totals, 3)) + ", ..." * (len(totals) > 3)
    return footer, [f"left out the totals in line {lines}"] if totals else []


def _no_time(cell: str) -> str:
    return f"{quote(cell)} is not a time like those of the other rows. Correct or remove that line."


def _too_long(line: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has more cells than the table's {width} columns. Name every column, and put "
        "quotes around a cell that holds the separator, such as a number with a decimal comma."
    )
