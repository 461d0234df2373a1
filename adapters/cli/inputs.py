"""From the text of the options to the library's arguments."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError

from ..files import Reading, read_series
from ..files.names import listing, select
from ..files.resampling import at_step
from .options import Source


def read(
    source: Source, to_convert: bool = False, readings: bool = False, max_gap: str | None = None
) -> Reading:
    """The input file.

    Args:
        source: Its options.
        to_convert: Whether it goes to another step. It may then have any spacing, and must say
            whether it holds means or totals, which are all one to the other commands.
        readings: Whether a meter stays one, in spite of --differences.
        max_gap: The longest gap over which a meter's use is shared out.
    """
    where: dict[str, list[str]] = {}
    for entry in source.where or ():
        name, text = _assignment("--where", entry)
        where.setdefault(name, []).append(text)
    reading = read_series(
        source.file,
        columns=source.column,
        kind=_by_name(source.kind),
        label=_by_name(source.label),
        where=where,
        step=source.step,
        time_column=source.time_column,
        sheet=source.sheet,
        default_kind=None if to_convert else "mean",
        repeats_as_gaps=source.repeats_as_gaps,
        any_spacing=to_convert,
        **_of_all_files(source),
    )
    if source.differences and not reading.having("cumulative"):
        raise InputError("--differences needs meter readings. Name them with --kind cumulative.")
    if readings or not source.differences:
        return reading
    if max_gap is not None and not reading.parts:
        meters = reading.only(reading.having("cumulative")).filled(max_gap=max_gap).frame
        reading = replace(reading, frame=reading.gapless()).with_series(dict(meters.items()))
    return reading.differences(fill=max_gap is None)


def learnable(reading: Reading) -> Reading:
    """The columns whose shape is up to the method. A meter counts by its use."""
    reading = reading.differences()
    shaped = reading.having("mean", "sum", "instant")
    names = [name for name in shaped if reading.frame[name].nunique() > 1]
    if not names:
        raise InputError(
            "No column is left to the method: prices, schedules, charges and constants come out "
            "the same with each. Choose another --column, or correct --kind."
        )
    rest = [name for name in reading.kinds if name not in names]
    notes = [f"left out, as no method shapes them: {listing(rest, 5)}"] if rest else []
    return replace(reading.only(names), notes=reading.notes + notes)


def guides(
    path: Path | None, columns: list[str] | None, label: str | None, source: Source, data: Reading
) -> pd.DataFrame | None:
    if path is None:
        return None
    try:
        guide = read_series(path, columns=columns, label=label, **_of_second_file(source))
    except InputError as error:
        raise InputError(re.sub("--(?=column|label)", "--guide-", str(error))) from error
    return _beside(guide, data, path).frame.dropna(axis=1, how="all")


def fine(path: Path | None, source: Source, data: Reading, whole: bool) -> pd.DataFrame | None:
    """Unless it is wanted `whole`, a file with all of the data's columns gives only those."""
    if path is None:
        return None
    measured = read_series(path, label=_by_name(source.label).get("*"), **_of_second_file(source))
    frame, names = _beside(measured, data, path).frame, list(data.kinds)
    return frame[names] if set(names) <= set(frame) and not whole else frame


def _of_all_files(source: Source) -> dict[str, Any]:
    """What holds for all of a user's files."""
    names = ("tz", "day_first", "decimal", "encoding")
    return {name: getattr(source, name) for name in names} | {"missing": source.missing or ()}


def _of_second_file(source: Source) -> dict[str, Any]:
    """Guides count by their shape, and fine values are checked against the data."""
    return _of_all_files(source) | {"default_kind": "mean", "any_spacing": True}


def _beside(other: Reading, data: Reading, path: Path) -> Reading:
    """A second file, stamped like the data."""
    if (other.frame.index.tz is None) != (data.frame.index.tz is None):
        raise InputError(
            f"Only one of the input and {path} states its time zone. Give the other's as --tz."
        )
    other = other.differences()
    other = other if other.on_clock else at_step(other, str(other.step))
    intervals = data.having("mean", "sum", "step", "cumulative") or list(data.kinds)
    return other.relabelled(data.labels[intervals[0]] if data.centre_ns is None else "start")


def bounds(entries: list[str] | None, data: Reading) -> dict[str, tuple[float | None, ...]]:
    return {
        name: _pair("--bounds", text, "0,100 or 0,")
        for name, text in _by_column(entries, list(data.kinds)).items()
    }


def location(text: str | None) -> tuple[float | None, ...] | None:
    if text is not None and None in (degrees := _pair("--location", text, "52.5,13.4")):
        raise InputError("--location needs both its numbers, as in 52.5,13.4.")
    return None if text is None else degrees


def initial_charges(entries: list[str] | None, data: Reading) -> dict[str, float] | None:
    stores = data.having("stored-end")
    if not entries:
        return None
    if not stores:
        raise InputError("--initial is for a column of --kind stored-end. Name that column.")
    return {
        name: data.frame[name].iloc[-1]
        if text == "cyclic"
        else _number("--initial", text, "20 or cyclic")
        for name, text in _by_column(entries, stores).items()
    }


def settings(entries: list[str] | None) -> dict[str, Any]:
    given: dict[str, Any] = dict(_assignment("--option", entry) for entry in entries or ())
    for name, text in given.items():
        if name in ("method", "data", "to", "kind", "label", "step", "fine", "guides", "seed"):
            raise InputError(f"{name} is no setting of the method. Give it with its own flag.")
        with suppress(ValueError):
            given[name] = json.loads(text)
    return given


def _assignment(flag: str, entry: str) -> tuple[str, str]:
    name, sign, text = entry.partition("=")
    if not (name and sign):
        raise InputError(f"{flag} {entry!r} lacks a name or its '='. Write it as NAME=VALUE.")
    return name.strip(), text.strip()


def _by_name(entries: list[str] | None) -> dict[str, str]:
    """Entries of the form [NAME=]VALUE. One without a name is for all, and comes first."""
    parts = sorted((entry.rpartition("=") for entry in entries or ()), key=lambda p: bool(p[0]))
    return {name or "*": value.strip().lower() for name, _, value in parts}


def _by_column(entries: list[str] | None, names: list[str]) -> dict[str, str]:
    given = _by_name(entries)
    return {name: text for pattern, text in given.items() for name in select([pattern], names)}


def _pair(flag: str, text: str, example: str) -> tuple[float | None, ...]:
    if text.count(",") != 1:
        raise InputError(f"{flag} takes two numbers and a comma between them, as in {example}.")
    return tuple(_number(flag, part, example) if part.strip() else None for part in text.split(","))


def _number(flag: str, text: str, example: str) -> float:
    with suppress(ValueError):
        if not np.isnan(number := float(text)):
            return number
    raise InputError(f"{text!r} in {flag} is not a number. Write it as in {example}.")
