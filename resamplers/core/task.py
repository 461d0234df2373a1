"""What a method is given: plain arrays on a regular clock."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .noise import Noise

Array = NDArray[Any]


@dataclass(frozen=True)
class Task:
    """Split the intervals `wanted` of each series into `factor` parts.

    A method answers with an array (series, wanted, factor). For `instant` values, part j of
    interval i is the value at i + j / factor. What it answers for a missing interval is ignored.
    """

    values: Array  # (series, intervals); NaN where missing
    factor: int
    step_s: float
    wanted: range
    instant: bool = False
    circular: bool = False  # unwrapped angles: only differences mean anything
    lookahead: int | None = None
    first: int = 0  # where values[:, 0] lies on the clock, in steps since 1970
    offset_s: float = 0.0  # and how far past that, for data that is off the clock
    # For days and months, whose lengths vary: the intervals' true edges, in seconds since 1970.
    edges_s: Array | None = None
    guides: Array | None = None  # (series or 1, guides, intervals, factor)
    noise: Noise = field(default_factory=Noise)
    # Lives as long as the known values stay the same, so that a method can keep statistics.
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def present(self) -> Array:
        """The values of the wanted intervals."""
        return self.values[:, self.wanted.start : self.wanted.stop]

    def reach(self, intervals: int) -> int:
        """How many of the next `intervals` a method may look at."""
        return intervals if self.lookahead is None else min(intervals, self.lookahead)

    def around(self, before: int, after: int) -> Array:
        """The wanted values with their neighbours on both sides; NaN past the series' ends."""
        return cut(self.values, self.wanted.start - before, self.wanted.stop + after)


def cut(values: Array, start: int, stop: int) -> Array:
    """`values[:, start:stop]`, with NaN where that runs past either end."""
    length = values.shape[1]
    if start >= 0 and stop <= length:
        return values[:, start:stop]
    result = np.full((len(values), stop - start, *values.shape[2:]), np.nan, values.dtype)
    low, high = max(start, 0), min(stop, length)
    if low < high:
        result[:, low - start : high - start] = values[:, low:high]
    return result
