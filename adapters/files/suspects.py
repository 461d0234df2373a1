"""Values that a logger wrote although it measured nothing: dropouts, freezes and repeats."""

from dataclasses import replace

import numpy as np
import pandas as pd

from finestep.resamplers.core import Array, dropouts, freezes, restarts
from finestep.resamplers.gaps import Runs

from .names import quote
from .reading import Reading

LEAST_REPEATS = 3
CHANCE = 1e-3  # that the series' other repeats would give so many in a row anywhere
NOTED = 5
_CHECKED_VALUES = 5 * 10**6  # beyond which repeats are looked for only on request


def without_suspects(reading: Reading, repeats: bool | None) -> Reading:
    """The reading with gaps where a meter dropped out or froze, and a note on each finding.

    `repeats` is True to make gaps of other repeated values too, and False to keep all of them.
    """
    names, notes, cleaned = reading.having("cumulative"), [], {}
    others = reading.having("mean", "sum", "instant") if repeats is not False else []
    names += others if repeats else others[: _CHECKED_VALUES // len(reading.frame) + 1]
    for name in names:
        own = reading.series(name)
        if reading.kinds[name] == "cumulative":
            unreal, found = _of_meter(own, repeats is not False)
        else:
            unreal, found = _of_others(own, bool(repeats))
        notes += [f"{quote(name)} {text}" for text in found]
        if unreal.any():
            cleaned[name] = own.mask(unreal)
    if len(notes) > NOTED:
        notes[NOTED:] = [f"{len(notes) - NOTED} more such findings"]
    return replace(reading.with_series(cleaned), notes=reading.notes + notes)


def _of_meter(own: pd.Series, thaw: bool) -> tuple[Array, list[str]]:
    readings = own.to_numpy()
    dropped = dropouts(readings)
    readings = np.where(dropped, np.nan, readings)
    frozen = freezes(readings) & thaw
    rows, tops = restarts(readings)
    findings = {
        "drops to 0 and returns{}, taken as a gap": np.flatnonzero(dropped),
        "freezes and catches up{}, taken as a gap (else give --keep-repeats)": np.flatnonzero(
            frozen
        ),
        "is reset{}, so that interval's use is unknown": rows[np.isnan(tops)],
        "rolls over{}": rows[~np.isnan(tops)],
    }
    return dropped | frozen, [
        text.format(_where(own, at)) for text, at in findings.items() if len(at)
    ]


def _of_others(own: pd.Series, blank: bool) -> tuple[Array, list[str]]:
    stuck = _repeats(own.to_numpy())
    if not stuck.any():
        return stuck, []
    remedy = "taken as a gap" if blank else "give --repeats-as-gaps if its logger was stuck"
    at = np.flatnonzero(stuck)
    text = f"repeats {own.iloc[at[0]]:g}{_where(own, at)}, as it otherwise does not ({remedy})"
    return stuck & blank, [text]


def _repeats(values: Array) -> Array:
    """Runs of one value that chance does not explain. A series may rest at 0, or at its limits."""
    same = np.append(False, values[1:] == values[:-1])
    if not (same[2:] & same[1:-1] & same[:-2]).any():  # no three repeats: the usual case
        return np.zeros(len(values), bool)
    lowest, highest = np.nanmin(values), np.nanmax(values)
    moving = (
        (values > lowest) & (values < highest) & (np.abs(values) > 0.01 * max(highest, -lowest))
    )
    runs = Runs.of(same & moving)
    # How likely one more repeat is, by all the other runs.
    others = (runs.length.sum() - runs.length + 1) / (moving.sum() - runs.length + 2)
    again = (runs.length.sum() - runs.length - len(runs) + 1) / (
        runs.length.sum() - runs.length + 4
    )
    chance = moving.sum() * others * np.maximum(others, again) ** (runs.length - 1)
    return runs.select((runs.length >= LEAST_REPEATS) & (chance < CHANCE) & (others < 0.2)).mask()


def _where(own: pd.Series, rows: Array) -> str:
    times = getattr(own.index, "left", own.index)
    count = f" in {len(rows):,} rows from" if len(rows) > 1 else " at"
    return f"{count} {times[rows[0]]:%Y-%m-%d %H:%M}"
