"""The step of a file's stamps, and the ways in which they miss it."""

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import DAY_NS, Step, calendar_step, nanoseconds

from .dates import usual_spacing

JITTER = 0.02  # of a step: how early or late a logger may stamp
TYPICAL_YEAR, TYPICAL_LEAP_YEAR = 1990, 1992
_ROUND_S = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1200, 1800, 3600])


def snap(stamps: Array) -> tuple[Array, bool]:
    """A logger's 00:15:02 as 00:15, and whether stamps like 23:59 showed that they are ends."""
    spacings = np.diff(np.sort(stamps, kind="stable"))
    spacings = spacings[spacings > 0]
    usual = np.median(spacings) if len(spacings) else 0
    step = _round_step(usual)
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


def usual_step(index: pd.DatetimeIndex) -> Step:
    """The commonest spacing or, where few rows share one, a round step near the middle one."""
    spacings = np.diff(nanoseconds(index))
    if not len(spacings):
        return Step(DAY_NS // 24)
    usual = usual_spacing(nanoseconds(index))
    if (
        5 * np.count_nonzero(spacings == usual) < len(spacings)
        or usual % 10**6
        or len(spacings) < 5
    ):
        usual = int(np.sort(spacings)[(len(spacings) - 1) // 2])
        usual = _round_step(usual) if usual % 10**9 and usual > 10**9 else usual
    return calendar_step(index[0], usual)


def _round_step(spacing_ns: float) -> int:
    return int(_ROUND_S[np.abs(_ROUND_S * 1e9 - spacing_ns).argmin()]) * 10**9


def check_stamps(index: pd.DatetimeIndex, lines: Array, given: Step | None, log: bool) -> None:
    """Refuse sorted stamps of which one is mistyped. `lines` says where each stands in the file."""
    stamps = nanoseconds(index)
    spacings, usual = np.diff(stamps), usual_spacing(stamps)

    def fault(row: int, what: str) -> InputError:
        return InputError(f"Line {lines[row]}: {index[row]} {what}")

    if given is None and not usual:
        raise InputError("One row does not show its step. Give it, as in --step 1h.")
    rest = np.ptp(stamps) - spacings.max(initial=0)
    if (
        usual
        and np.ptp(stamps) // usual > max(10**6, 100 * len(stamps))
        and 10 * rest < np.ptp(stamps)
    ):
        row = int(spacings.argmax())
        row += 2 * row >= len(spacings) - 1
        raise fault(row, "lies far from the other rows. Correct its date, or remove the line.")
    step = given or Step(usual)
    if log or not step.fixed or (given is None and usual >= DAY_NS // 2):
        return
    if not (spacings % step.ns).any():
        return
    phases = stamps % step.ns
    values, counts = np.unique(phases, return_counts=True)
    off_step = phases != values[counts.argmax()]
    # Without a given step, one stray stamp is a slip, and many are a log or another step.
    if off_step.any() and (given or (off_step.sum() == 1 and len(stamps) > 10)):
        raise fault(
            int(off_step.argmax()),
            f"is off the step of {step} that the other rows keep. Correct that time, or give "
            "--step irregular if each row lasts until the next.",
        )


def after_month_ends(index: pd.DatetimeIndex) -> pd.DatetimeIndex | None:
    """For months that are stamped on their last day, the midnights that end them."""
    if len(index) < 3 or index[1] - index[0] < pd.Timedelta(days=27):
        return None
    wall = index.tz_localize(None)
    if not wall.is_month_end.all():
        return None
    return (wall.normalize() + pd.Timedelta(days=1)).tz_localize(index.tz)


def typical_year(stamps: Array, at_ends: bool) -> Array | None:
    """For a typical year, whose months are picked from different years, stamps in one year."""
    if np.ptp(stamps) < 300 * DAY_NS:
        return None
    times = (stamps - at_ends).view("M8[ns]")  # a month's last midnight belongs to it
    months = times.astype("M8[M]")
    counts = months.view(np.int64)
    runs = counts[np.concatenate([[True], np.diff(counts) != 0])]
    used = np.unique(runs)
    # A part of such a year shows in months that follow each other, and years that go back.
    in_order = (np.diff(runs) % 12 == 1).all() and (np.diff(runs) < 0).any() and len(used) > 2
    whole = len(used) == 12 and np.ptp(used) >= 12 and len(stamps) > 24
    if len(np.unique(used % 12)) < len(used) or not (whole or in_order):
        return None
    leap_day = (counts % 12 == 1) & (times - months >= np.timedelta64(28, "D"))
    january = np.datetime64(f"{TYPICAL_LEAP_YEAR if leap_day.any() else TYPICAL_YEAR}-01")
    return (january + counts % 12 + (times - months)).view(np.int64) + at_ends
