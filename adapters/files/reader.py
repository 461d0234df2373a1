"""From a user's file to series that the library can take."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from finestep.resamplers import InputError
from finestep.resamplers.core import KINDS, LABELS, SAMPLED, check_choice
from finestep.resamplers.timeseries import IRREGULAR

from .clock import on_clock
from .formats import facts_of, tables_in
from .formats.pypsa import with_charges_at_ends
from .kinds import with_kinds
from .names import by_column, find, select
from .reading import EITHER_LABEL, TOLD, Reading
from .spacing import with_spacing
from .suspects import without_suspects
from .table.columns import days_as_rows
from .table.containers import open_sheet
from .table.sheet import Where
from .time.completion import with_whole_dates
from .time.stamps import read_stamps, stated_spans
from .time.zones import Zone, parse_zone
from .values import descriptions, read_body

type ByName = str | Mapping[str, str] | None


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
    default_kind: str | None = None,
    repeats_as_gaps: bool | None = None,
    any_spacing: bool = False,
) -> Reading:
    """Read a table of text, a workbook, Parquet or NetCDF, or standard input for "-".

    Every option settles something that is otherwise taken from the file.

    Args:
        path: The file. Its format is told by its content.
        columns: The columns to keep. Names match in any letter case, and `*` is any text.
        tz: The zone of local stamps. Stamps that state their offset are converted to it.
        label: "start", "end" or "middle", or a mapping by column.
        kind: One of the library's `KINDS`, or a mapping by column.
        where: Keeps the rows with these texts, by column: {"Register": "Offtake*"}.
        step: The data's step, such as "1h"; or "irregular" if each row lasts until the next.
            Rows that are only numbered need it.
        day_first: Whether 01/02/2024 is in February.
        decimal: The decimal mark, "." or ",".
        missing: More cell texts that stand for a gap.
        time_column: The column of stamps, where there are several.
        sheet: The worksheet, the file in a zip archive, or the table among several.
        encoding: That of a text file, if not UTF-8.
        default_kind: The kind of a column that no unit or word explains. Without it, that is an
            error.
        repeats_as_gaps: True makes gaps of values that repeat as the series otherwise does not.
            False keeps even the readings of a meter that froze.
        any_spacing: Whether to take a file that keeps no single step. Its series are then the
            result's `parts`, for `resample`.

    Returns:
        A `Reading`, with the values in the file's own units.

    Raises:
        InputError: The file cannot be read, or leaves open something that an option settles.

    Examples:
        >>> from pathlib import Path
        >>> text = "time,Use [kWh]\\n2025-01-01 00:00,2\\n2025-01-01 01:00,6\\n"
        >>> _ = Path("meter.csv").write_text(text)
        >>> read_series("meter.csv", tz="Europe/Berlin").kinds
        {'Use [kWh]': 'sum'}
    """
    zone = None if tz is None else parse_zone(tz)
    labels, kinds = _choices("label", label, LABELS), _choices("kind", kind, KINDS)
    if default_kind is not None:
        check_choice("kind", default_kind, KINDS)
    if decimal is not None:
        check_choice("decimal mark", decimal, (".", ","))
    wanted = [columns] if isinstance(columns, str) else [str(name) for name in columns or ()]
    try:
        table = open_sheet(path, encoding, sheet, tables_in)
        facts = facts_of(table)
        table = with_whole_dates(facts.prepare(table) if facts.prepare else table)
        table = days_as_rows(table).where(where or {})
        day_first = facts.day_first if day_first is None else day_first
        stamps = read_stamps(table, time_column, day_first, step)
        body = read_body(table, stamps, facts, wanted, decimal, missing)
        about = descriptions(table, body, facts)
        timed = on_clock(table, stamps, body, list(about), facts, zone, labels.get("*"))
        reading = timed.reading
        if any(body.series) and (later := [p for p in wanted if not find(p, list(body.numbers))]):
            reading = reading.only(select(later, list(reading.frame)))
        reading = with_kinds(reading, about, kinds, default_kind, facts.name)
        step = IRREGULAR if step is None and facts.log else step
        spans = partial(stated_spans, table, stamps, day_first)
        reading = with_spacing(reading, timed, table.lines[timed.rows], step, spans, any_spacing)
        if reading.parts and not any_spacing:
            raise InputError(
                "Its rows keep no single step. Bring it to one with `finestep resample` first, "
                "whose --fill also closes gaps."
            )
        reading = _with_labels(
            facts.finish(reading) if facts.finish else reading, labels, timed.moved
        )
        reading = without_suspects(with_charges_at_ends(reading), repeats_as_gaps)
        return reading if timed.moved is None else reading.relabelled(timed.moved)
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


def _with_labels(reading: Reading, given: dict[str, str], moved: str | None) -> Reading:
    """The reading with each column's label: the user's, else the file's."""
    labels = dict(reading.labels)
    if "*" in given and not moved:
        labels = dict.fromkeys(labels, given["*"])
    labels |= by_column(given, list(labels))
    if any(labels[name] == EITHER_LABEL for name in reading.having("mean", "sum", "step")):
        first, last = reading.frame.index[[0, -1]]
        raise InputError(
            f"It runs from {first:%H:%M} to {last:%H:%M}, and its stamps may mark the ends of "
            "their intervals or the starts. Give --label end or --label start."
        )
    if reading.label_origin.endswith("format"):  # which labels its intervals alone
        told = by_column(given, list(labels))
        plain = [
            n
            for n in reading.having(*SAMPLED)
            if n not in told and reading.kinds[n] != "cumulative"
        ]
        labels |= dict.fromkeys(plain, "start")
    labels = {name: label if label in LABELS else "start" for name, label in labels.items()}
    if given:
        reading = replace(reading, label_origin=TOLD, centre_ns=None)
    return replace(reading, labels=labels)
