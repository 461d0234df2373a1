"""The step of a file's stamps, and the ways in which they miss it."""

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import DAY_NS, Step, nanoseconds, place

from .dates import usual_spacing

JITTER = 0.02  # of a step: how early or late a logger may stamp
RUN = 8  # so many equal, longer spacings in a row are another step, and no gaps
_ROUND_S = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1200, 1800, 3600])


def snap(stamps: Array) -> tuple[Array, bool]:
    """A logger's 00:15:02 as 00:15, and whether stamps like 23:59 showed that they are ends."""
    spacings = np.diff(np.sort(stamps, kind="stable"))
    spacings = spacings[spacings > 0]
    usual = np.median(spacings) if len(spacings) else 0
    step = int(_ROUND_S[np.abs(_ROUND_S * 1e9 - usual).argmin()]) * 10**9
    if abs(usual - step) > 2 * JITTER * step or not (stamps % step).any():
        return stamps, False
    rounded = (stamps + step // 2) // step * step
    early, moved = rounded - stamps, rounded != stamps
    # An interval's last minute or second stands for its end: every time, or at midnight alone.
    last_tick = np.unique(early[moved]).tolist() in ([10**9], [60 * 10**9]) and step >= 300e9
    if last_tick and (moved.all() or np.array_equal(moved, rounded % DAY_NS == 0)):
        return rounded, True
    jitters = (spacings % step).any() and np.abs(early).max() <= JITTER * step
    return rounded if jitters else stamps, False


def find_step(index: pd.DatetimeIndex, lines: Array, given: str | None) -> Step:
    """The step of sorted stamps. `lines` says where each stands in the file."""
    stamps = nanoseconds(index)
    spacings, usual = np.diff(stamps), usual_spacing(stamps)

    def fault(row: int, what: str) -> InputError:
        return InputError(f"Line {lines[row]}: {index[row]} {what}")

    if given is None and not usual:
        raise InputError("One row does not show its step. Give it, as in --step 1h.")
    if usual and np.ptp(stamps) // usual > max(10**6, 100 * len(stamps)):
        row = int(spacings.argmax())
        row += 2 * row >= len(spacings) - 1
        raise fault(row, "lies far from the other rows. Correct its date, or remove the line.")
    if given is None and usual < DAY_NS // 2:
        # A few rows with long gaps still show their step in the shortest spacing.
        if (spacings == spacings.min()).sum() * 10 > len(spacings) or _run(spacings < usual) >= 0:
            usual = int(spacings.min())
        if (row := _run((spacings[1:] == spacings[:-1]) & (spacings[1:] > usual))) >= 0:
            raise fault(
                row,
                f"begins rows that are {Step(int(spacings[row]))} apart, and others are "
                f"{Step(usual)} apart. Split the file where its step changes, or give "
                f"--step {Step(usual)} to take the rows between as gaps.",
            )
        given = str(Step(usual))
    step = None if given is None else Step.parse(given, "--step")
    if step and step.fixed:
        phases = stamps % step.ns
        values, counts = np.unique(phases, return_counts=True)
        off_step = phases != values[counts.argmax()]
        if off_step.any():
            row = int(off_step.argmax())
            raise fault(
                row,
                f"is off the step of {step} that the other rows keep. Correct that time. "
                "Values at irregular times need a regular step first.",
            )
        return step
    return place(index, step)[0]


def _run(mask: Array) -> int:
    """Where `RUN` true values in a row begin, or -1."""
    totals = np.concatenate([[0], np.cumsum(mask)])
    starts = np.flatnonzero(totals[RUN:] - totals[:-RUN] == RUN)
    return int(starts[0]) if len(starts) else -1


def after_month_ends(index: pd.DatetimeIndex) -> pd.DatetimeIndex | None:
    """For months that are stamped on their last day, the midnights that end them."""
    if len(index) < 3 or index[1] - index[0] < pd.Timedelta(days=27):
        return None
    wall = index.tz_localize(None)
    if not wall.is_month_end.all():
        return None
    return (wall.normalize() + pd.Timedelta(days=1)).tz_localize(index.tz)


def typical_year(stamps: Array) -> Array | None:
    """For a typical year, whose months are picked from different years, stamps in one year."""
    if np.ptp(stamps) < 400 * DAY_NS or (np.diff(stamps) >= 0).all():
        return None
    times = stamps.view("M8[ns]")
    months = times.astype("M8[M]")
    counts = months.view(np.int64)
    runs = counts[np.concatenate([[True], np.diff(counts) != 0])]
    if not np.array_equal(runs % 12, np.arange(12)):
        return None
    leap_day = (counts % 12 == 1) & (times - months >= np.timedelta64(28, "D"))
    january = np.datetime64("1992-01" if leap_day.any() else "1990-01")
    return (january + counts % 12 + (times - months)).view(np.int64)
