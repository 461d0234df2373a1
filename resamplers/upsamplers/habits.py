"""What the wholly observed intervals of one series say about a method's errors in the others.

A site has habits that no general model knows, such as a timer that fires at ten past, or a machine
with two levels. Kernel ridge regression finds them, with random Fourier features (Rahimi and Recht
2007) so that the time stays linear.
"""

from itertools import pairwise

import numpy as np

from ..core.ridge import FOLDS, FoldSums, errors_saved_by_group, ridge
from ..core.task import Array, cut
from ..timeseries.regrid import rebin

LEAST_INTERVALS = 48
MOST_INTERVALS = 20_000  # to learn from, and to work on at once
LEAST_COVERAGE = 0.9  # of the times of day
LEAST_GAIN = 0.01  # of the squared error, before a correction is believed
HALF_TRUST = 0.1  # the gain at which half of it is applied: weak habits seldom outlast a season
WAVES = 150  # Fourier features
NEAR = 3  # changes on each side
STRENGTHS = (1e4, 30, 10, 3, 1, 0.3, 0.1, 0.03)  # against a regressor's mean square
_FIRST_STRENGTH = 3.0  # of the groups whose turn has not come


def learnt_errors(
    coarse: Array, guess: Array, observed: Array, slots: Array, slot_count: int
) -> tuple[Array, float]:
    """The errors of `guess` that can be predicted, and the share of their variance that is left.

    Args:
        coarse: (intervals,).
        guess: (intervals, factor), in the unit of `coarse`.
        observed: The same, with NaN where nothing was measured.
        slots: Each interval's time of day or day of the week, from 0 to `slot_count` - 1.
        slot_count: How many of those there are.
    """
    errors = observed - guess
    whole = np.flatnonzero(~np.isnan(errors.sum(1)))
    nothing = np.zeros(guess.shape), 1.0
    if len(whole) < LEAST_INTERVALS or not (size := np.nanstd(coarse)):
        return nothing
    # What holds at some times of day misleads at the others.
    if len(np.unique(slots[whole])) < LEAST_COVERAGE * len(np.unique(slots)):
        return nothing
    regressors = _Regressors(coarse / size, guess / size, slots, slot_count)
    whole = whole[:: len(whole) // MOST_INTERVALS + 1]
    terms = regressors.at(whole)
    # Habits move with the seasons, so each fold is one stretch of time.
    folds = np.arange(len(whole)) * FOLDS // len(whole)
    sums = FoldSums.of(np.hstack(terms), errors[whole], folds)
    penalty, saved = _best_penalty(sums, [group.shape[1] for group in terms])
    squares = np.sum(errors[whole] ** 2)
    if not saved > LEAST_GAIN * squares:
        return nothing
    weights = ridge(sums.grams.sum(0), sums.moments.sum(0), penalty)
    blocks = np.array_split(np.arange(len(coarse)), len(coarse) // MOST_INTERVALS + 1)
    predicted = np.vstack([np.hstack(regressors.at(block)) @ weights for block in blocks])
    gain = saved / squares
    return predicted * gain / (gain + HALF_TRUST), max(1 - gain, 0)


class _Regressors:
    """Groups of regressors for any of a series' intervals."""

    def __init__(self, coarse: Array, guess: Array, slots: Array, slot_count: int) -> None:
        steps = np.nan_to_num(np.diff(cut(coarse[None], -NEAR, len(coarse) + NEAR)[0]))
        self.changes = np.lib.stride_tricks.sliding_window_view(steps, 2 * NEAR)
        self.detail = np.nan_to_num(rebin(guess, min(guess.shape[1], 6)) - coarse[:, None])
        self.level = np.nan_to_num(coarse - np.nanmean(coarse))[:, None]
        self.height = np.sqrt(np.nan_to_num(coarse - np.nanmin(coarse)))[:, None]
        self.scale = np.sqrt(np.mean(self.changes[:, 1:-1] ** 2, axis=1, keepdims=True)) + 1e-9
        self.slots, self.slot_count = slots, slot_count

    def at(self, rows: Array) -> list[Array]:
        changes, scale, level = self.changes[rows], self.scale[rows], self.level[rows]
        in_slot = np.eye(self.slot_count)[self.slots[rows]]
        turn = 2 * np.pi * self.slots[rows, None] / self.slot_count
        nearness = np.array([0.5, 1, 1, 0.5])
        unrest = np.log(scale / self.scale.mean() + 0.05)
        situation = np.hstack(
            [changes[:, 1:-1] / scale * nearness, level, unrest, np.sin(turn), np.cos(turn)]
        )
        rng = np.random.default_rng(0)  # a fixed basis: nothing is drawn
        phases = situation @ rng.normal(0, 0.7, (situation.shape[1], WAVES))
        jumps = np.abs(changes[:, NEAR - 1 : NEAR + 1])
        return [
            np.hstack([changes, jumps, self.detail[rows], scale, level]),
            in_slot * scale,
            in_slot * self.height[rows],
            np.cos(phases + rng.uniform(0, 2 * np.pi, WAVES)) * scale,
        ]


def _best_penalty(sums: FoldSums, sizes: list[int]) -> tuple[Array, float]:
    """A penalty for each regressor, chosen group by group, and the error that it saves."""
    groups = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]
    usual = np.repeat([sums.squares[group].mean() + 1e-12 for group in groups], sizes)
    penalty, saved = _FIRST_STRENGTH * usual, 0.0
    for group in reversed(groups):
        trials = usual[group.start] * np.array(STRENGTHS)
        gains = errors_saved_by_group(sums, penalty, group, trials)
        penalty[group], saved = trials[gains.argmax()], gains.max()
    return penalty, saved
