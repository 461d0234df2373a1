"""Practice gaps: known values that are hidden, so that a guess can be compared with them."""

import numpy as np

from ...core.task import Array
from ..filler import DAY_S, GappySeries

TURNS = 4  # each mask hides a quarter of the series


def practice_gaps(series: GappySeries) -> Array:
    """(masks, series, steps), with gaps of one step to three days."""
    known = ~np.isnan(series.values)
    longest = (known.sum(axis=1) // 5).clip(1, 3 * max(series.steps(DAY_S), 8))
    lengths, which = np.unique(longest, return_inverse=True)
    masks = np.stack([_masks(known.shape[1], length) for length in lengths], axis=1)[:, which]
    return masks & (known & ~masks).any(axis=2, keepdims=True)  # something must stay known


def _masks(size: int, longest: int) -> Array:
    """(masks, steps). They depend on no seed, as `auto` draws nothing.

    The series is cut into blocks that are dealt to `TURNS` masks, so every step counts alike.
    """
    rng = np.random.default_rng(0)

    def deal(shortest: float, longest: int) -> Array:
        choices = np.geomspace(shortest, longest, 5)
        lengths = rng.choice(choices.round().astype(int), int(2 * size / choices.mean()) + 20)
        turns = np.searchsorted(lengths.cumsum(), np.arange(size), "right") % TURNS
        return turns == np.arange(TURNS)[:, None]

    # Long gaps have few ends, so one mask is for short ones.
    return np.vstack([deal(1, min(longest, 16))[:1], deal(max(longest / 16, 1), longest)])
