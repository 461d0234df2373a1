"""Running a network that takes windows of a fixed length on series of any length."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..task import Array, Task, cut

_BATCH_VALUES = 32_768  # fine values at once


def over_windows(task: Task, length: int, margin: int, run: Callable[[Array], Array]) -> Array:
    """Apply `run`, from (windows, length) to (windows, length, factor), to the wanted intervals.

    With all data visible, windows overlap and each gives its middle, `margin` from its ends.
    With a finite look-ahead, every interval has a window that ends where its sight does.
    """
    start, count = task.wanted.start, len(task.wanted)
    if task.lookahead is None:
        stride, before = length - 2 * margin, margin
        skipped = (task.first + start) % stride  # windows are fixed on the clock
    else:
        stride, before, skipped = 1, length - 1 - task.reach(margin), 0
    tiles = -(-(skipped + count) // stride)
    first = start - skipped - before
    values = cut(task.values, first, first + (tiles - 1) * stride + length)
    windows = sliding_window_view(values, length, axis=1)[:, ::stride].reshape(-1, length)
    size = max(1, _BATCH_VALUES // (length * task.factor))
    kept = [
        run(windows[at : at + size])[:, before : before + stride]
        for at in range(0, len(windows), size)
    ]
    return np.concatenate(kept).reshape(len(values), -1, task.factor)[:, skipped:][:, :count]


def window_scale(windows: Array) -> tuple[Array, Array]:
    """The centre and half the range (windows, 1), which map each window to [-1, 1]."""
    low, high = (side.reduce(windows, axis=1, keepdims=True) for side in (np.fmin, np.fmax))
    return (high + low) / 2, (high - low) / 2
