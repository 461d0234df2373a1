"""The best guess: the series' pattern, its guides and the gap's two sides."""

import numpy as np

from ...core.errors import InputError
from ...core.task import Array
from ...timeseries.frames import title
from ..filler import Filler, GappySeries
from ..runs import Runs, interpolate
from .guides import choose_guides
from .stages import StagedRegression

FEWEST_KNOWN = 12  # with fewer values there is no pattern, and the best guess is a line
MOST_STEPS = 6_000_000  # eleven years by the minute, in about 5 GB


class AutoFiller(Filler):
    """The fill with the least expected error."""

    name = "auto"
    takes_guides = True

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        return BestGuess(series)(series.values, gaps.mask()).take(gaps.at)


class BestGuess:
    """Learns from some series, and then fills them with whatever part of them is hidden."""

    def __init__(self, series: GappySeries) -> None:
        if (size := series.values.shape[1]) > MOST_STEPS:
            raise InputError(
                f"{title(series.names[0])} has {size:,} steps, and 'auto' and 'realistic' "
                f"take up to {MOST_STEPS:,}. Fill it in parts, or use method='linear'."
            )
        missing, guides = np.isnan(series.values), choose_guides(series)
        enough = (~missing).sum(axis=1) >= FEWEST_KNOWN
        guided = np.isfinite(guides).any(axis=0)
        counts = np.isfinite(guides).any(axis=2).sum(axis=0) * (guided & missing).any(axis=1)
        # Where the guides have a gap too, a series must stand alone.
        alone = ~guided | (counts == 0)[:, None]
        needs_alone = (alone & missing).any(axis=1)
        with_guides = ~(alone & needs_alone[:, None])
        cases = [(needs_alone, alone, guides[:0])]
        cases += [(counts == n, with_guides, guides[:n]) for n in range(1, len(guides) + 1)]
        # For each: the series that it is for, the steps at which it counts, and the regression.
        self.regressions: list[tuple[Array, Array, StagedRegression]] = []
        for needed, where, its_guides in cases:
            if (rows := needed & enough).any():
                regression = StagedRegression.fit(series.select(rows), its_guides[:, rows])
                self.regressions.append((rows, where, regression))

    def __call__(self, values: Array, wanted: Array) -> Array:
        """`values` without gaps: the best guess in series with a `wanted` step, else a line."""
        guess = interpolate(values)
        needed = np.asarray(wanted.any(axis=1) & ~np.isnan(values).all(axis=1))
        for rows, where, regression in self.regressions:
            if (chosen := rows & needed).any():
                found = regression.select(needed[rows]).predict(values[chosen])
                guess[chosen] = np.where(where[chosen], found, guess[chosen])
        return guess
