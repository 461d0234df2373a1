"""Practice gaps: known values that are hidden, so that a guess can be compared with them."""

import numpy as np

from ...core.task import Array
from ..filler import DAY_S, GappySeries

TURNS = 4  # each mask hides a quarter of the series
SHORT_STEPS = 16  # the longest of the short gaps
# Past either length, about a year of quarter hours, one mask has enough short gaps.
AMPLE_STEPS, AMPLE_DAYS = 36_250, 375


def practice_gaps(series: GappySeries) -> Array:
    """(masks, series, steps): some with short gaps, and some with gaps of up to three days."""
    known = ~np.isnan(series.values)
    longest = (known.sum(axis=1) // 5).clip(1, 3 * max(series.steps(DAY_S), 8))
    lengths, which = np.unique(longest, return_inverse=True)
    masks = np.stack([_masks(known.shape[1], length) for length in lengths], axis=1)[:, which]
    if known.shape[1] > AMPLE_STEPS or series.days.count > AMPLE_DAYS:
        masks = np.delete(masks, range(1, TURNS), axis=0)
    return masks & (known & ~masks).any(axis=2, keepdims=True)  # something must stay known


def _masks(size: int, longest: int) -> Array:
    """(masks, steps), with short gaps first. They depend on no seed, as `auto` draws nothing.

    The series is cut into blocks that are dealt to `TURNS` masks, so every step counts alike.
    """
    rng = np.random.default_rng(0)

    def deal(fewest_steps: float, most_steps: int) -> Array:
        choices = np.geomspace(fewest_steps, most_steps, 5)
        lengths = rng.choice(choices.round().astype(int), int(2 * size / choices.mean()) + 20)
        turns = np.searchsorted(lengths.cumsum(), np.arange(size), "right") % TURNS
        return turns == np.arange(TURNS)[:, None]

    return np.vstack([deal(1, min(longest, SHORT_STEPS)), deal(max(longest / 16, 1), longest)])
