"""The steps, the energy and the peaks at one end of some links, in bounded memory."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from finestep.resamplers.core import Array

# Rows are kept until there are this many, or this many values, and then added up at once.
_MOST_ROWS, _MOST_VALUES = 512, 20_000
_PAYLOADS: dict[type, str] = {str: "text", dict: "dicts", list: "lists"}


@dataclass(frozen=True)
class Totals:
    """Over all links."""

    held: float  # each value times the ticks for which it holds
    counted: float  # each value once
    peak: float  # the sum of each link's largest size


class Tally:
    """Takes a row for each step, with a value for each link; None where there is none.

    Args:
        events: Whether each value stands for itself. Otherwise, a step that comes again at the
            same time replaces the earlier one.
    """

    def __init__(self, links: int, events: bool) -> None:
        self.steps: Counter[int] = Counter()  # how often each length has occurred
        self.types: set[type] = set()
        self._events = events
        self._times: list[int] = []
        self._rows: list[list[Any]] = []
        self._most_rows = max(min(_MOST_ROWS, _MOST_VALUES // links), 2)
        self._room = 2  # so that a large payload which is no number is noticed at once
        self._last = np.full(links, np.nan)
        self._peaks = np.zeros(links)
        self._held = self._counted = 0.0

    @property
    def payload(self) -> str | None:
        """What has come that is no number."""
        others = (kind for kind in self.types if not issubclass(kind, Real | np.bool_))
        return min(
            (_PAYLOADS.get(kind, f"{kind.__name__} objects") for kind in others), default=None
        )

    def add(self, time: int, row: list[Any]) -> None:
        self._times.append(time)
        self._rows.append(row)
        if len(self._rows) >= self._room:
            self.settle()

    def settle(self) -> None:
        """Add up all rows but the last, of which it is not yet known how long it holds."""
        self.types |= set(map(type, chain.from_iterable(self._rows))) - {type(None)}
        ticks = np.diff(self._times)
        self.steps.update(ticks[ticks > 0].tolist())
        if self.payload is None:
            self._room = self._most_rows
            if len(ticks):
                weights = np.ones(len(ticks)) if self._events else ticks > 0
                held, counted, self._peaks, self._last = self._sums(self._rows[:-1], ticks, weights)
                self._held, self._counted = self._held + held, self._counted + counted
        del self._times[:-1], self._rows[:-1]

    def totals(self, end: int, step: int | None) -> Totals:
        """Until `end`. A total whose `step` is cut short there counts in part."""
        self.settle()
        if self.payload is not None or not self._rows:
            return Totals(0, 0, 0)
        ticks = max(end - self._times[-1], 0)
        weight = min(ticks / step, 1) if step and not self._events else float(ticks > 0)
        held, counted, peaks, _ = self._sums(self._rows, np.array([ticks]), np.array([weight]))
        return Totals(self._held + held, self._counted + counted, float(peaks.sum()))

    def _sums(
        self, rows: list[list[Any]], ticks: Array, weights: Array
    ) -> tuple[float, float, Array, Array]:
        """The two sums of these rows, and the peaks and the last values after them."""
        values = np.array(rows, float)
        held = values
        if not (known := np.isfinite(values)).all():
            # Where nothing comes, the last value holds, and no total is counted.
            newest = np.maximum.accumulate(known * np.arange(1, len(rows) + 1)[:, None])
            held = np.take_along_axis(np.vstack([self._last, values]), newest, axis=0)
            values, held = np.where(known, values, 0), np.nan_to_num(held)
        peaks = np.maximum(self._peaks, np.abs(values[weights > 0]).max(0, initial=0))
        return float(ticks @ held.sum(1)), float(weights @ values.sum(1)), peaks, held[-1]
