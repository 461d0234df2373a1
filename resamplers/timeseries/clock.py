"""Steps and stamps. A stamp is a position on the clock, held as nanoseconds since 1970 UTC."""

from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from ..core.errors import InputError
from ..core.task import Array

DAY_NS = 86_400 * 10**9
MAX_VALUES = 600_000_000  # a year of 1,000 series by the minute is 527 million
MAX_FACTOR = 100_000  # a day in seconds is 86,400
UNITS_NS = {"h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}

type StepLike = str | timedelta | np.timedelta64 | offsets.BaseOffset
_MONTHS = {offsets.MonthBegin: 1, offsets.QuarterBegin: 3, offsets.YearBegin: 12}
_DAYS = {offsets.Day: 1, offsets.Week: 7}
_offset_of_text = lru_cache(to_offset)  # parsing takes a tenth of a short call


@dataclass(frozen=True)
class Step:
    """A fixed duration, or a number of local days or of months, whose lengths vary."""

    ns: int  # for days and months, the usual length
    days: int = 0
    months: int = 0

    @classmethod
    def parse(cls, step: StepLike | Step, what: str = "step") -> Step:
        if isinstance(step, Step):
            return step
        advice = f'Give {what} as a positive duration such as "15min", "1h" or "1D", or as "MS".'
        try:
            if isinstance(step, timedelta | np.timedelta64):
                parsed = cls(pd.Timedelta(step).value)
            else:
                parsed = cls._of_offset(
                    (_offset_of_text if isinstance(step, str) else to_offset)(step)
                )
        except (ValueError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"{step!r} is not a step. {advice}") from error
        if parsed.ns <= 0:
            raise InputError(f"{step!r} is not a step. {advice}")
        return parsed

    @classmethod
    def _of_offset(cls, offset: offsets.BaseOffset) -> Step:
        if months := offset.n * _MONTHS.get(type(offset), 0):
            return cls(months * 30 * DAY_NS, months=months)
        if days := offset.n * _DAYS.get(type(offset), 0):
            return cls(days * DAY_NS, days=days)
        return cls(offset.nanos)

    @property
    def fixed(self) -> bool:
        return not (self.days or self.months)

    @property
    def seconds(self) -> float:
        return self.ns / 1e9

    @property
    def offset(self) -> offsets.BaseOffset:
        return _offset_of_text(str(self))

    def __str__(self) -> str:
        if not self.fixed:
            return f"{self.months}MS" if self.months else f"{self.days}D"
        return next(f"{self.ns // ns}{unit}" for unit, ns in UNITS_NS.items() if self.ns % ns == 0)

    def stamps(self, origin: int, start: int, stop: int, zone: tzinfo | None) -> Array:
        """The stamps from `start` up to `stop` steps after `origin`."""
        if self.fixed:
            first, end = origin + start * self.ns, origin + stop * self.ns
            return np.arange(first, end, self.ns, dtype=np.int64)
        counts = np.arange(start, stop)
        wall = to_index(np.array([origin]), zone).tz_localize(None)[0]
        if self.months:
            moved = pd.DatetimeIndex([wall + pd.DateOffset(months=self.months * n) for n in counts])
        else:
            moved = wall + pd.to_timedelta(counts * self.days, "D")
        earlier = np.ones(len(moved), bool)  # of a doubled hour
        return nanoseconds(moved.tz_localize(zone, ambiguous=earlier, nonexistent="shift_forward"))

    def half_step_from(self, stamp: int, direction: int, zone: tzinfo | None) -> int:
        """The stamp half a step later (1) or earlier (-1). The middle of a local day is noon."""
        if self.fixed:
            return stamp + direction * (self.ns // 2)
        if self.months:
            raise InputError(
                "The middles of months are no regular step. Stamp each month at its start, and "
                "use the label 'start'."
            )
        wall = pd.Timestamp(stamp, tz=zone).tz_localize(None)
        moved = wall + pd.Timedelta(direction * self.ns // 2)
        return moved.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").value

    def cover(self, origin: int, last: int, zone: tzinfo | None) -> Array:
        """The stamps from `origin` up to the first one that is not before `last`."""
        count = -((origin - last) // self.ns)
        check_size(count, f"this span at a step of {self}")
        stamps = self.stamps(origin, 0, count + 1 + (0 if self.fixed else 2 + count // 10), zone)
        return stamps if self.fixed else stamps[: np.searchsorted(stamps, last) + 1]


def nanoseconds(index: pd.DatetimeIndex) -> Array:
    return (index if index.unit == "ns" else index.as_unit("ns")).asi8


def to_index(stamps: Array, zone: tzinfo | str | None) -> pd.DatetimeIndex:
    index = pd.DatetimeIndex(stamps.view("M8[ns]"))
    return index if zone is None else index.tz_localize("UTC").tz_convert(zone)


def check_size(values: int, what: str) -> None:
    if values > MAX_VALUES:
        raise InputError(
            f"{what.capitalize()} would take {values:,} values, and the limit is {MAX_VALUES:,}. "
            "Check the step, or work on a shorter span or fewer columns at a time."
        )


def place(index: pd.Index, step: StepLike | Step | None) -> tuple[Step, Array, Array]:
    """The index's step, every stamp of its span at that step, and where each row lies in those."""
    check_order(index)
    own = nanoseconds(index)
    found = infer_step(index) if step is None else Step.parse(step)
    if step is None and found.fixed:
        if index.freq is not None:  # pandas has checked it
            return found, own, np.arange(len(own))
        if (np.diff(own) % found.ns).any():
            _refuse_off_step(index, (own - own[0]) % found.ns > 0, found)
    stamps = found.cover(int(own[0]), int(own[-1]), index.tz)
    if np.array_equal(stamps, own):
        return found, stamps, np.arange(len(own))
    rows = (own - own[0]) // found.ns if found.fixed else np.searchsorted(stamps, own)
    if (off := stamps[rows] != own).any():
        _refuse_off_step(index, off, found)
    return found, stamps, rows


def _refuse_off_step(index: pd.DatetimeIndex, off: Array, step: Step) -> None:
    raise InputError(
        f"{index[off.argmax()]} is off the step of {step} that starts at {index[0]}. Round the "
        "stamps to their step (index.round), or give the right one as `step`. For stamps at any "
        "spacing, use resample."
    )


def check_order(index: pd.Index) -> None:
    """Refuse all but a DatetimeIndex whose stamps rise."""
    if isinstance(index, pd.IntervalIndex):
        raise InputError("The index is an IntervalIndex. Use resample, which takes one.")
    if not isinstance(index, pd.DatetimeIndex):
        raise InputError(
            f"The index is a {type(index).__name__}, not a DatetimeIndex. "
            "Parse the time column with pd.to_datetime, and set it as the index."
        )
    if index.empty:
        raise InputError("The data has no rows. Check the file or the selection that gave it.")
    if index.hasnans:
        raise InputError("The index has an empty stamp (NaT). Drop or correct that row.")
    if (back := np.flatnonzero(index.asi8[1:] <= index.asi8[:-1])).size == 0:
        return
    if index.has_duplicates:
        raise InputError(
            f"The stamp {index[index.duplicated()][0]} is duplicated. If the clocks went back "
            'then, use tz_localize(zone, ambiguous="infer"); otherwise drop one of the rows.'
        )
    raise InputError(
        f"The index is not sorted: {index[back[0] + 1]} follows {index[back[0]]}. "
        "Use sort_index(), after checking that day and month were read the right way round."
    )


def infer_step(index: pd.DatetimeIndex) -> Step:
    """The index's `freq`, else its smallest spacing."""
    if index.freq is not None:
        return Step.parse(index.freq, "`step`")
    if len(index) == 1:
        raise InputError('One row does not show its step. Give it, as in step="1h".')
    spacings = np.diff(nanoseconds(index))
    smallest = int(spacings.min())
    wall = index.tz_localize(None) if smallest > DAY_NS // 2 else None
    if wall is not None and len(set(wall.time)) == 1:
        if smallest > 27 * DAY_NS and (wall.day == 1).all():
            return Step.parse(offsets.MonthBegin(int(np.diff(wall.year * 12 + wall.month).min())))
        return Step.parse(offsets.Day(round(smallest / DAY_NS)))
    # One stray stamp would otherwise turn a whole series into gaps.
    rare = np.flatnonzero(spacings == smallest)
    usual = int(np.median(spacings)) if len(rare) * 10 <= len(spacings) else smallest
    if usual > smallest and np.count_nonzero(spacings == usual) * 2 > len(spacings):
        raise InputError(
            f"{index[rare[0] + 1]} is off the step: it comes {Step(smallest)} after the row "
            f"before, and most rows are {Step(usual)} apart. Correct that stamp, give `step`, "
            "or use resample."
        )
    return Step(smallest)
