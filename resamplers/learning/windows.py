"""Windows of a fixed length: drawing them for training, and running a network over a series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from ..core.task import Array, Task, cut

_BATCH_VALUES = 32_768  # fine values at once
_LEAST_LENGTH = 4
_ENOUGH = 0.3  # of the known values must lie in a whole window, or windows get shorter


def over_windows(
    task: Task,
    length: int,
    run: Callable[..., Array],
    beside: Callable[[int, int], Array] | None = None,
    *,
    blend: bool = False,
    batch: int | None = None,
) -> Array:
    """Apply `run`, from (windows, length) to (windows, length, factor), to the wanted intervals.

    With all data visible, windows overlap by half and each gives its middle or, to `blend`, fades
    into the next, which leaves no seam. With a finite look-ahead, every interval has a window that
    ends where its sight does. `beside(start, stop)` gives (series, intervals, width) to be cut
    alike, as a second argument. `run` gets `batch` windows at a time.
    """
    start, count, margin = task.wanted.start, len(task.wanted), length // 4
    blend &= task.lookahead is None
    if task.lookahead is not None:
        stride, before, skipped = 1, length - 1 - task.reach(margin), 0
    elif blend:
        stride, before = length // 2, 0
        skipped = stride + (task.first + start) % stride
    elif task.values.shape[1] <= length:
        stride, before, skipped = length, 0, start
    else:
        stride, before = length - 2 * margin, margin
        skipped = (task.first + start) % stride  # windows are fixed on the clock
    first = start - skipped - before
    stop = first + (skipped + count - 1) // stride * stride + length
    inputs = [cut(task.values, first, stop), *([beside(first, stop)] if beside else [])]
    views = [sliding_window_view(each, length, axis=1)[:, ::stride] for each in inputs]
    series, tiles = np.divmod(np.arange(views[0][..., 0].size), views[0].shape[1])
    size = batch or max(1, _BATCH_VALUES // (length * task.factor))
    fine = np.zeros((len(task.values), views[0].shape[1] + 1, stride, task.factor))
    rising = np.sin((np.arange(stride)[:, None] + 0.5) / stride * np.pi / 2) ** 2
    for at in range(0, len(series), size):
        rows, columns = series[at : at + size], tiles[at : at + size]
        answers = run(*(view[rows, columns] for view in views))
        if blend:
            fine[rows, columns] += answers[:, :stride] * rising
            fine[rows, columns + 1] += answers[:, stride:] * (1 - rising)
        else:
            fine[rows, columns] = answers[:, before : before + stride]
    return fine.reshape(len(task.values), -1, task.factor)[:, skipped:][:, :count]


def window_scale(windows: Array) -> tuple[Array, Array]:
    """The centre and half the range (windows, 1), which map each window to [-1, 1]."""
    low, high = (side.reduce(windows, axis=1, keepdims=True) for side in (np.fmin, np.fmax))
    return (high + low) / 2, (high - low) / 2


def step_size(values: Array) -> Array:
    """The size (series, 1) of each series' steps, so that large and small ones can weigh alike."""
    steps = np.diff(values)
    counts = np.maximum((~np.isnan(steps)).sum(1, keepdims=True), 1)
    size = np.sqrt(np.nansum(steps**2, axis=1, keepdims=True) / counts)
    return np.where(size > 0, size, 1)


def end_to_end(values: Array) -> Array:
    """All series as one, with a gap after each."""
    return cut(values, 0, values.shape[1] + 1).reshape(-1, *values.shape[2:])


def counted(flags: Array, length: int) -> Array:
    """How many flags are set in the window of `length` that starts at each place."""
    counts = np.r_[0, flags.cumsum()]
    return counts[length:] - counts[: max(len(counts) - length, 0)]


@dataclass(frozen=True)
class Windows:
    """Where windows start."""

    starts: Array
    length: int

    @classmethod
    def of(cls, values: Array, length: int) -> Windows:
        """Those that have no gap and are not flat."""
        steps = np.diff(values)
        usable = (counted(np.isnan(steps), length - 1) == 0) & (counted(steps != 0, length - 1) > 0)
        return cls(np.flatnonzero(usable), length)

    def draw(self, count: int) -> Array:
        """The positions (count, length) of random windows."""
        picks = torch.randint(len(self.starts), (count,), device="cpu").numpy()
        return self.starts[picks, None] + np.arange(self.length)

    def spread(self, count: int) -> Array:
        """Those of up to `count` evenly spread windows."""
        picks = np.unique(np.linspace(0, len(self.starts) - 1, count).astype(int))
        return self.starts[picks, None] + np.arange(self.length)


def split_windows(values: Array, length: int, unit: int = 1) -> tuple[Windows, Windows] | None:
    """Training and validation windows of up to `length` times `unit` values, if there are any.

    Every fifth stretch of `values` is held out, whatever the `unit`.
    """
    known = ~np.isnan(values)
    stretch = max(min(8 * length, known.sum() // 3), 1)
    held_out = (known.cumsum() - 1) // stretch % 5 == 1
    while length >= _LEAST_LENGTH:
        parts = (np.where(held_out == part, values, np.nan) for part in (False, True))
        training, validation = (Windows.of(part, length * unit) for part in parts)
        covered = np.minimum(np.diff(training.starts, append=np.inf), training.length).sum()
        if len(validation.starts) and covered > _ENOUGH * np.count_nonzero(np.diff(values[known])):
            return training, validation
        length = length * 3 // 4
    return None


def hidden_ends(count: int, length: int, share: float = 0.3) -> Array:
    """(count, length): True where a `share` of windows is cut short, as at an end or a gap."""
    chance, side, size = torch.rand(3, count, 1, device="cpu").numpy()
    at = np.where(side < 0.5, np.arange(length), np.arange(length)[::-1])
    return (chance < share) & (at < size * (length - 3))
