"""A table's rows on the clock: one column for each series, with its zone and its label."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import DAY_NS, check_size, nanoseconds, to_index

from .formats.facts import Facts
from .names import listing
from .reading import EITHER_LABEL, TOLD, Reading
from .table.sheet import Sheet
from .time.dates import HOUR_NS, NAT
from .time.localtime import Rows, place_rows
from .time.stamps import Stamps
from .time.steps import after_month_ends, snap, typical_year, usual_step
from .time.zones import Zone, stated_zones
from .values import Body

_MOST_REGISTERS = 8


@dataclass(frozen=True)
class Timed:
    """A reading whose kinds and spacing are still to be settled."""

    reading: Reading
    rows: Array  # of the sheet: the first one with each stamp
    present: dict[str, Array]  # for each series of a long table, the stamps that it has a row for
    moved: str | None  # the label to give the result, where it is not that of these stamps


def on_clock(
    sheet: Sheet,
    stamps: Stamps,
    body: Body,
    names: list[str],
    facts: Facts,
    tz: Zone | None,
    label: str | None,
) -> Timed:
    """The series under their `names`. `tz` and `label` are the user's, and beat the file's."""
    values = np.array([numbers.values for numbers in body.numbers.values()])
    wall, ends = (stamps.wall, False) if facts.log else snap(stamps.wall)
    notes = [*body.notes, *stamps.notes]
    if wall is not stamps.wall:
        notes.append("stamps rounded to their step")
    shown = facts.label or stamps.label or ("end" if ends else None)
    if (one_year := typical_year(wall, shown == "end")) is not None:
        wall = one_year
        notes.append("the months of a typical year are put into one year")
    stamps, order = _oldest_first(replace(stamps, wall=wall))
    values, lines, codes = values[:, order], sheet.lines[order], body.codes[order]
    stated = [facts.zone] if facts.zone else stated_zones(stamps.said, sheet.titles)
    rows = Rows(stamps, lines, codes, (np.abs(values) > 0).any(0))
    placed = place_rows(rows, tz, stated, shown or label)
    kept, repeated = _distinct_rows(placed.utc, codes, values, lines)
    if repeated:
        notes.append(f"left out {repeated} rows that repeat others")
    instants, first, at = np.unique(placed.utc[kept], return_index=True, return_inverse=True)
    index = to_index(instants, placed.zone).rename("time")

    moved = "end" if stamps.spans and label == "end" else None
    by_format = f"by the {facts.name} format"
    if (month_ends := after_month_ends(index)) is not None:
        index, found, origin, moved = month_ends, "end", "by the months' ends", label or "start"
    elif label and not moved:
        found, origin = label, TOLD
    elif shown:
        found, origin = shown, by_format if facts.label else "by its stamps or their header"
    elif placed.label:
        found, origin = placed.label, "by the clock change"
    else:
        found, origin = _label_of_span(index)
    centre_h = facts.centre_h if facts.label else 0 if found == "middle" else None
    zone_origins = {
        "by its stamps": stamps.offsets is not None,
        "by its header": bool(stated) and stamps.offsets is None,
        by_format: bool(facts.zone),
        "by the clock change; else give --tz": placed.inferred,
        TOLD: tz is not None,
    }

    check_size(len(index) * len(values) * len(body.series), "one column for each series")
    wide = np.full((len(values), len(body.series), len(index)), np.nan)
    wide[:, codes[kept], at] = values[:, kept]
    present = {}
    if len(body.series) > 1:
        has_row = np.zeros(wide.shape[1:], bool)
        has_row[codes[kept], at] = True
        present = dict(zip(names, list(has_row) * len(values), strict=True))
        if turns := _taking_turns(body.series, has_row):
            notes.append(
                f"{listing(turns)} take turns: to join such series, keep both with --where"
            )
    reading = Reading(
        pd.DataFrame(wide.reshape(-1, len(index)).T, index, names, copy=False),
        usual_step(index),
        dict.fromkeys(names, "mean"),
        dict.fromkeys(names, found),
        label_origin=TOLD if label else origin,
        zone_origin=next((text for text, holds in reversed(zone_origins.items()) if holds), ""),
        location=facts.location,
        centre_ns=None if label or centre_h is None else round(centre_h * 60) * 60 * 10**9,
        notes=notes,
    )
    return Timed(reading, np.arange(len(wall))[order][kept][first], present, moved)


def _oldest_first(stamps: Stamps) -> tuple[Stamps, slice]:
    """The stamps, reversed if they mostly run backwards; and what does the same to the rows."""
    spacings = np.diff(stamps.counted)
    order = slice(None, None, -1 if (spacings < 0).sum() > (spacings > 0).sum() else 1)
    offsets, elapsed = (a if a is None else a[order] for a in (stamps.offsets, stamps.elapsed))
    return replace(stamps, wall=stamps.wall[order], offsets=offsets, elapsed=elapsed), order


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


def _taking_turns(series: list[str], has_row: Array) -> list[str]:
    """Two series that alternate, as a meter's registers for the day and the night do."""
    for one, other in combinations(range(min(len(series), _MOST_REGISTERS)), 2):
        if (has_row[one] != has_row[other]).all() and np.diff(has_row[one]).sum() > 1:
            return [series[one], series[other]]
    return []


def _label_of_span(index: pd.DatetimeIndex) -> tuple[str, str]:
    """The label that the stamps' own times suggest, and what suggests it."""
    if len(index) > 1:
        wall = nanoseconds(index.tz_localize(None))
        step_ns = wall[1] - wall[0]
        if wall[0] % DAY_NS == step_ns and wall[-1] % DAY_NS == 0:
            # Hours from 01:00 to midnight may be the days of another zone.
            return "end" if step_ns < HOUR_NS else EITHER_LABEL, "as its days end at midnight"
        halfway = (
            len(index) > 2 and 0 < step_ns <= DAY_NS and (2 * (wall % step_ns) == step_ns).all()
        )
        # India's whole hours are half hours in UTC, and UTC's in India.
        if halfway and not (nanoseconds(index) % step_ns == 0).all():
            return "middle", "as its stamps lie halfway between round times"
    return "start", "assumed"
