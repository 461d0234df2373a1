"""The rows of data at any spacing: when each begins and ends, and where the gaps are."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.kinds import SAMPLED
from ..core.task import Array
from .clock import Step, StepLike, check_order, infer_step, nanoseconds, place, to_index
from .frames import Table
from .regrid import clock_edges
from .result import labelled
from .spacing import (
    FEW,
    GAP,
    IRREGULAR,
    calendar_step,
    keeps_one_step,
    row_intervals,
    steps_in_force,
)


@dataclass(frozen=True)
class Rows:
    """An index that `resample` takes."""

    index: pd.DatetimeIndex  # the stamps, or the starts of an IntervalIndex
    step: Step | None = None  # if all keep one
    steps: Array | None = None  # in force at each spacing; None for a log
    ends: Array | None = None  # of an IntervalIndex
    longest_ns: int | None = None  # how far a log is trusted
    holds: bool = False  # whether set-points last until the next row, in spite of `steps`

    @classmethod
    def of(
        cls, index: pd.Index, step: StepLike | None, kinds: Collection[str], longest_ns: int | None
    ) -> Rows:
        """From the data's index, the user's `step` if any, and the kinds of its columns."""
        if isinstance(index, pd.IntervalIndex):
            return cls._of_intervals(index, kinds)
        check_order(index)
        irregular = isinstance(step, str) and step == IRREGULAR
        if len(index) == 1 or not (step is None or irregular):
            given = place(index, None if irregular else step)[0]
            return cls(index, given, np.broadcast_to(given.ns, len(index) - 1), None, longest_ns)
        steps = None if irregular else _steps_for(index, kinds)
        if steps is None:
            return cls(index, longest_ns=longest_ns)
        gaps = np.diff(nanoseconds(index)) >= GAP * steps
        holds = "step" in kinds and gaps.any() and (longest_ns is not None or gaps.mean() > FEW)
        found = infer_step(index) if keeps_one_step(index, steps) and not holds else None
        return cls(index, found, steps, None, longest_ns, bool(holds))

    @classmethod
    def _of_intervals(cls, index: pd.IntervalIndex, kinds: Collection[str]) -> Rows:
        if not isinstance(index.left, pd.DatetimeIndex) or index.empty or index.hasnans:
            raise InputError("The IntervalIndex needs a time at both ends of every interval.")
        if sampled := set(kinds).intersection(SAMPLED):
            raise InputError(
                f"A value of kind {min(sampled)!r} belongs to one time, and to no interval. Give "
                "those times as a DatetimeIndex."
            )
        starts, ends = nanoseconds(index.left), nanoseconds(index.right)
        if (starts == ends).any():
            empty = index.left[starts == ends][0]
            raise InputError(f"The interval at {empty} has no length. Correct or drop it.")
        step = calendar_step(index.left[0], ends[0] - starts[0])
        regular = abs(int(ends[-1] - starts[0]) / step.ns / len(index) - 1) < 0.1
        if regular:
            edges = step.stamps(int(starts[0]), 0, len(index) + 1, index.left.tz)
            regular = np.array_equal(starts, edges[:-1]) and np.array_equal(ends, edges[1:])
        return cls(index.left, step if regular else None, ends=ends)

    def regular_stamps(self, to: Step, labels: Collection[str]) -> pd.DatetimeIndex | None:
        """The rows' stamps, if they keep one step whose parts fit those of `to` on the clock."""
        step, zone = self.step, self.index.tz
        if step is None or (self.ends is not None and len(labels) > 1):
            return None
        if step == to and self.ends is None:
            return self.index
        first = int(nanoseconds(self.index[:1])[0])
        if self.ends is None and "middle" in labels:
            first = step.half_step_from(first, -1, zone)
        common = np.gcd(step.ns, to.ns) if to.fixed or step.fixed else Step.parse("1D").ns
        day = int(clock_edges(first, first, Step.parse("1D"), zone)[0])
        if (first - day) % common:
            return None
        if self.ends is None:
            return self.index
        edges = np.append(nanoseconds(self.index), self.ends[-1])
        return to_index(labelled(edges, min(labels), step, zone), zone).rename(self.index.name)

    def intervals(self, label: str, kind: str) -> tuple[Array, Array]:
        """Each row's start and end."""
        stamps, step = nanoseconds(self.index), self.step
        if self.ends is not None:
            return stamps, self.ends
        if step is not None and step.fixed:
            starts = stamps - {"start": 0, "middle": step.ns // 2, "end": step.ns}[label]
            return starts, starts + step.ns
        if step is not None:
            _, every, rows = place(self.index, step)
            edges = Table(np.empty((0, len(every))), [], every, step, self.index.tz).edges(label)
            return edges[rows], edges[rows + 1]
        steps = None if kind == "step" and self.holds else self.steps
        return row_intervals(self.index, steps, label, None if kind == "sum" else self.longest_ns)

    def samples(self, kind: str, label: str) -> tuple[Array, Array]:
        """The time of each row's sample, and whether no row is missing after it."""
        times = self.intervals(label, kind)[1] if kind == "stored-end" else nanoseconds(self.index)
        if self.steps is None:
            return times, np.ones(len(times) - 1, bool)
        return times, np.diff(nanoseconds(self.index)) < GAP * self.steps

    def too_long(self, lengths_ns: Array) -> Array:
        """Which of these spacings are too long to trust."""
        return lengths_ns > (np.iinfo(np.int64).max if self.longest_ns is None else self.longest_ns)


def _steps_for(index: pd.DatetimeIndex, kinds: Collection[str]) -> Array | None:
    """The steps in force. Where the stamps cannot tell, the kinds may."""
    try:
        return steps_in_force(index)
    except InputError:
        spacings = np.diff(nanoseconds(index))
        # A meter counts on through a gap, and a set-point with many is a log of its changes.
        logs = (
            {"cumulative", "step"} if np.mean(spacings > spacings.min()) > FEW else {"cumulative"}
        )
        if set(kinds) <= logs:
            return None
        raise
