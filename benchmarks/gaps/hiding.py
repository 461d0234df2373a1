"""Hiding true values, so that a fill can be scored."""

from collections.abc import Sequence

import numpy as np

from finestep.resamplers.gaps import Runs

SHARE = 0.14
USUAL = (1, 4, 16, 96, 288)
LONG = (672, 1797)  # a week of quarter hours, and the paper's longest gap


def cut_gaps(size: int, lengths: Sequence[int], seed: int) -> Runs:
    """Equally many gaps of each length, at random places, that hide about 14 % and never touch."""
    rng = np.random.default_rng(seed)
    each = max(round(SHARE * size / sum(lengths)), 1)
    length = rng.permutation(np.repeat(lengths, each))
    known_before = np.sort(rng.choice(size - length.sum() - 1, len(length), replace=False)) + 1
    stop = known_before + length.cumsum()
    return Runs(stop - length, stop, np.zeros_like(stop), (size,))
