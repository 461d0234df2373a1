"""Whether a file keeps one step and, where it does not, each column's own rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import SAMPLED, Array
from finestep.resamplers.timeseries import (
    DAY_NS,
    GAP,
    IRREGULAR,
    Rows,
    Step,
    nanoseconds,
    place,
    to_index,
)

from .clock import Timed
from .names import listing
from .reading import Reading
from .time.steps import check_stamps

FEWEST_OF_OWN_STEP = 6  # values, before a column's empty cells are no gaps
type StatedEnds = Callable[[], tuple[Array, Array] | None]


def with_spacing(
    reading: Reading,
    timed: Timed,
    lines: Array,
    given: str | None,
    stated: StatedEnds,
    any_spacing: bool,
) -> Reading:
    """The reading with its step, or with `parts` if it keeps none.

    Args:
        reading: With its kinds.
        timed: What it was made from.
        lines: Where each row stands in the file.
        given: The user's step, or "irregular".
        stated: Gives the starts and ends that the sheet's rows state, on the file's own clock.
        any_spacing: Whether the caller can take `parts`. If not, what may be gaps are gaps.
    """
    index = reading.frame.index
    step = None if given in (None, IRREGULAR) else Step.parse(str(given), "--step")
    check_stamps(index, lines, step, given == IRREGULAR)
    reading = replace(reading, given_step=given)
    if step is not None:
        return replace(reading, step=place(index, step)[0])
    unbroken = given is None and np.ptp(np.diff(nanoseconds(index))) <= reading.step.ns // 9
    if not unbroken and (spans := _spans(reading, timed.rows, stated())) is not None:
        parts = _own_rows(reading, timed)
        for name in reading.kinds.keys() - set(reading.having(*SAMPLED)):
            parts[name] = parts[name].set_axis(spans[index.get_indexer(parts[name].index)])
        return replace(reading, parts=parts)
    try:
        rows = Rows.of(index, given, {"mean"}, None)
    except InputError:  # the stamps alone cannot tell gaps from a longer step
        if not any_spacing:
            return replace(reading, step=place(index, None)[0])
        rows = Rows.of(index, given, set(reading.kinds.values()), None)
    if rows.step is None:
        return replace(reading, parts=_own_rows(reading, timed))
    reading = replace(reading, step=rows.step)
    sparse = reading.frame.columns[reading.frame.isna().mean() > 0.1] if any_spacing else ()
    slower = {n: own for n in sparse if _is_slower(own := reading.frame[n].dropna(), rows.step)}
    if not slower:
        return reading
    notes = [*reading.notes, f"a longer step of its own for {listing(list(slower), 4)}"]
    return replace(reading, parts=dict(reading.frame.items()) | slower, notes=notes)


def _own_rows(reading: Reading, timed: Timed) -> dict[str, pd.Series]:
    parts = {n: own[timed.present[n]] if timed.present else own for n, own in reading.frame.items()}
    # A single row shows no spacing, so it keeps the file's.
    return {name: own if len(own) > 1 else reading.frame[name] for name, own in parts.items()}


def _is_slower(known: pd.Series, step: Step) -> bool:
    if len(known) < FEWEST_OF_OWN_STEP:
        return False
    try:
        steps = Rows.of(known.index, None, {"mean"}, None).steps
    except InputError:
        return False
    return steps is not None and int((steps >= GAP * step.ns).sum()) >= FEWEST_OF_OWN_STEP - 1


def _spans(
    reading: Reading, rows: Array, stated: tuple[Array, Array] | None
) -> pd.IntervalIndex | None:
    """The rows' own intervals, if they state them and those differ in length."""
    if stated is None:
        return None
    index, (starts, ends) = reading.frame.index, (each[rows] for each in stated)
    # A bill names its last day, and a meter its last second, and not the moment after it.
    for tick in (DAY_NS, 60 * 10**9, 10**9):
        if 2 * np.count_nonzero(starts[1:] - ends[:-1] == tick) > len(rows) - 1:
            ends = ends + tick
    own = nanoseconds(index)
    joined = np.append(ends[:-1] == starts[1:], False)
    lengths = np.where(joined, np.diff(own, append=0), ends - starts)
    if (lengths <= 0).any() or (lengths == lengths[0]).all():
        return None
    if lengths.max() < GAP * lengths.min():
        with suppress(InputError):
            if Rows.of(index, None, {"mean"}, None).step is not None:  # days, or months
                return None
    stops = to_index(own + lengths, index.tz)
    if reading.step.ns >= DAY_NS:  # a long interval may span a clock change
        on_wall = to_index(ends, None).tz_localize(
            index.tz, np.ones(len(ends), bool), "shift_forward"
        )
        stops = stops.where(joined, on_wall)
    return pd.IntervalIndex.from_arrays(index, stops, "left")
