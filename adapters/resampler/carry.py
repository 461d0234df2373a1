"""Downsampling without a delay: guess the interval that begins, and carry each error forward."""

from dataclasses import dataclass, replace

import numpy as np

from finestep.resamplers.core import Array

# Repaying all at once would add each error to the next interval's, and double the squared error.
REPAID_SHARE = 0.25
_LEVEL_WEIGHT = 0.2  # of the latest interval, in the recent level
_MEMORY = 0.998  # what remains of the regression's data after each interval
_PRIOR_INTERVALS = 3  # the weight of the belief that the newest value is the best guess


@dataclass(frozen=True)
class Carry:
    """The account of a batch of series, in the unit that is sent. Arrays are by series first.

    A guess is the newest value, moved towards the last interval and the recent level as far as a
    running regression has found useful: much for a noisy load, and little for a smooth one.
    """

    sent: Array  # for the interval that is running
    owed: Array  # what the source has given in all finished intervals, less what was sent
    newest: Array  # at the start of the running interval
    pulls: Array  # (series, 2): from `newest` to the last interval, and to the recent level
    last: Array
    level: Array
    gram: Array  # (series, 2, 2): the regression's XᵀX, where X has the pulls
    cross: Array  # (series, 2): its Xᵀy
    count: float

    @classmethod
    def opened(cls, series: int) -> Carry:
        zeros, unknown = np.zeros(series), np.full(series, np.nan)
        pairs = np.zeros((series, 2))
        return cls(
            zeros, zeros, unknown, pairs, unknown, unknown, np.zeros((series, 2, 2)), pairs, 0
        )

    def after(self, true: Array) -> Carry:
        """The running interval has ended, and its value was `true`. A gap teaches nothing."""
        surprise = true - self.newest
        pulls = np.where(np.isnan(surprise)[:, None], 0, self.pulls)
        level = self.level + _LEVEL_WEIGHT * (true - self.level)
        return replace(
            self,
            owed=self.owed + np.nan_to_num(true - self.sent),
            last=true,
            level=np.where(np.isnan(level), true, level),
            gram=_MEMORY * self.gram + pulls[:, :, None] * pulls[:, None],
            cross=_MEMORY * self.cross + pulls * np.nan_to_num(surprise)[:, None],
            count=_MEMORY * self.count + 1,
        )

    def guessing(self, newest: Array, low: Array, high: Array) -> Carry:
        """An interval begins with the value `newest`. What is `sent` stays within the limits."""
        pulls = np.nan_to_num(np.column_stack([self.last, self.level]) - newest[:, None])
        ridge = _PRIOR_INTERVALS * np.trace(self.gram, axis1=1, axis2=2) / max(self.count, 1)
        ridge = np.where(ridge > 1e-200, ridge, 1)  # nothing has moved yet
        matrix = self.gram + ridge[:, None, None] * np.eye(2)
        weights = np.linalg.solve(matrix, self.cross[..., None])[..., 0]
        guess = newest + (weights * pulls).sum(1) + REPAID_SHARE * self.owed
        # A source at rest, such as PV at night, needs no guess: the account is closed at once.
        at_rest = np.abs(newest - self.last) <= 1e-12 * np.abs(newest)
        sent = np.where(at_rest, newest + self.owed, guess).clip(low, high)
        return replace(self, sent=sent, newest=newest, pulls=pulls)
