"""Upsampling values as they arrive, with the numbers of a batch and with bounded memory."""

from dataclasses import replace

import numpy as np

from .blocks import refine_all
from .contract import Rules
from .model import Model
from .task import Array, Task

_SLACK = 128  # intervals that arrive between two moves of the buffer
_STRIDE = 768  # intervals that are worked out at once, where all of them are known


class Stream:
    """A batch of series. Positions count coarse intervals, from `template.first` on the clock.

    The look-ahead is however far the known values reach past the position asked for. With
    `sees_all`, methods treat them as a whole series instead, as with `lookahead=None`.
    """

    def __init__(self, model: Model, template: Task, rules: Rules, sees_all: bool = False) -> None:
        self._model, self._rules, self._sees_all = model, rules, sees_all
        self._template = replace(template, memo={})
        self._history = model.history(template.step_s) + 1
        # Time comes first in memory, so that one interval of all series lies together.
        self._values = np.empty((0, len(rules.bounds)))
        self._guides: Array | None = None  # (intervals, factor, series, guides)
        self._start = self._stop = 0  # of the values in the buffer
        self._guides_stop = 0
        self._now: int | None = None
        self._fine, self._fine_start = np.empty((0, 0, 0)), 0

    def put(self, position: int, values: Array, keep_later: bool = False) -> None:
        """Set (series, intervals) from `position` on."""
        stop = position + values.shape[1]
        if keep_later and self._start <= position and stop <= self._stop:
            known = self._values[position - self._start : stop - self._start]
            if not np.array_equal(known, values.T, equal_nan=True):
                known[:] = values.T
                self._forget_results()
            return
        self._make_room(position, stop)
        self._values[position - self._start : stop - self._start] = values.T
        self._values[stop - self._start : max(self._stop, stop) - self._start] = np.nan
        self._stop = stop

    def put_guides(self, fine_position: int, values: Array) -> None:
        """Set the guides (series, guides, fine steps) from a fine position on."""
        factor = self._template.factor
        stop = fine_position + values.shape[2]
        self._make_room(fine_position // factor, -(-stop // factor))
        if self._guides is None:
            self._guides = np.full((len(self._values), factor, *values.shape[:2]), np.nan)
        flat = self._guides.reshape(-1, *values.shape[:2])
        flat[fine_position - self._start * factor :][: values.shape[2]] = values.transpose(2, 0, 1)
        self._guides_stop = stop // factor

    @property
    def known_until(self) -> int:
        """The first position whose value, or whose guide, is not yet wholly known."""
        return self._stop if self._guides is None else min(self._stop, self._guides_stop)

    def get(self, position: int, count: int = 1) -> Array:
        """(series, up to `count` intervals, factor). `position` never goes back."""
        self._now = position
        stop = min(position + count, self.known_until)
        if stop > self._fine_start + self._fine.shape[1] or not self._fine.size:
            last = min(max(stop, position + _STRIDE), self.known_until) if self._sees_all else stop
            self._fine, self._fine_start = self._refine(position, last), position
        return self._fine[:, position - self._fine_start : stop - self._fine_start]

    def _refine(self, start: int, stop: int) -> Array:
        length, at = self.known_until - self._start, start - self._start
        task = replace(
            self._template,
            values=self._values[:length].T,
            guides=None if self._guides is None else self._guides[:length].transpose(2, 3, 0, 1),
            wanted=range(at, stop - self._start),
            lookahead=None if self._sees_all else length - 1 - at,
            first=self._template.first + self._start,
        )
        # What lies ahead may yet be revised, so only the past is remembered.
        self._rules = self._rules.having_seen(task.values, at)
        return refine_all(self._model, task, self._rules)

    def _forget_results(self) -> None:
        self._fine = self._fine[:, :0]
        if self._sees_all:
            self._template.memo.clear()

    def _make_room(self, start: int, stop: int) -> None:
        self._forget_results()
        if not len(self._values):
            self._start = self._stop = start
        if self._start <= start and stop <= self._start + len(self._values):
            return
        oldest = self._start if self._now is None else self._now - self._history
        new_start = min(start, max(self._start, oldest))
        length = max(stop, self._stop, self._guides_stop + 1) - new_start + _SLACK
        dropped = new_start - self._start
        seen = self._rules.having_seen(self._values.T, dropped)
        self._rules = replace(seen, seen_until=max(seen.seen_until - dropped, 0))
        self._values = _moved(self._values, dropped, length)
        self._guides = None if self._guides is None else _moved(self._guides, dropped, length)
        self._start = new_start


def _moved(buffer: Array, dropped: int, length: int) -> Array:
    """A buffer of `length` rows that starts `dropped` rows later, or earlier if negative."""
    moved = np.full((length, *buffer.shape[1:]), np.nan)
    kept = buffer[max(dropped, 0) :][: length - max(-dropped, 0)]
    moved[max(-dropped, 0) :][: len(kept)] = kept
    return moved
