"""What a run is, and the rules that every method runs under. `docs/study.md` spells them out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from finestep.scenarios.observation import HORIZON, week_numbers

VERSION = 1  # raise it with any change that makes figures incomparable
SEEDS = {"quick": 1, "standard": 2, "paper": 10}  # of a method that draws
DRAWS = 6  # that the `peak` controller plans over
CAUSAL_PAST = pd.Timedelta(days=7)  # that a user's function sees in a causal run
CONTEXT = pd.Timedelta(days=28)  # of the other half's coarse values, beside the half in hand
QUICK_DAYS = 8
_BLOCKS, _BLOCK_WEEKS = 4, 3


@dataclass(frozen=True)
class Run:
    pv: str  # "measured" or "simbench"; the latter is "own" for a grid from a file
    method: str = "truth"
    lookahead: str = "full"  # or "causal"
    controller: str = "default"
    seed: int = 0
    step: str = "1h"  # of the source
    battery_size: float = 1.0
    upsampled: str = "both"  # or only "load", or only "pv"
    forecast: str = "perfect"  # or "persistence"
    measures: bool = False
    draws: int = 0
    sampled: bool = False  # only the sample of weeks

    def changed(self, **fields: object) -> "Run":
        """With the true profiles, what only concerns upsampling is dropped."""
        run = replace(self, **fields)  # type: ignore[arg-type]
        if run.method != "truth":
            return run
        return replace(run, lookahead="full", seed=0, step="1h", upsampled="both")

    @property
    def reference(self) -> "Run":
        """What its errors are measured against."""
        return self.changed(method="truth", forecast="perfect", measures=False, draws=0)


@dataclass(frozen=True)
class Span:
    scored: range
    warm_up: int = 0  # quarters before those, so that the batteries' charge is the run's own

    @property
    def simulated(self) -> range:
        return range(self.scored.start - self.warm_up, self.scored.stop)


def usable(index: pd.DatetimeIndex, size: str) -> slice:
    """The rows that a study uses: whole days from the first midnight, and few if it is quick."""
    first = int((index == index.normalize()).argmax())
    days = (len(index) - first) // HORIZON
    if size == "quick" and days > QUICK_DAYS:
        # In a year these lie around 1 June, and so in two seasons.
        start = index[first + HORIZON * int(0.412 * (days - QUICK_DAYS))].normalize()
        first, days = index.get_loc(start), QUICK_DAYS
    return slice(first, first + HORIZON * days)


def spans(index: pd.DatetimeIndex, size: str, sampled: bool) -> list[Span]:
    days = len(index) // HORIZON
    if size == "quick":
        firsts = sorted({HORIZON * (days // 4), HORIZON * (3 * days // 4)})
        return [Span(range(first, first + HORIZON)) for first in firsts]
    mondays = np.flatnonzero(np.diff(week_numbers(index))) + 1
    if not sampled or len(mondays) < 2 * _BLOCKS * _BLOCK_WEEKS:
        return [Span(range(len(index)))]
    starts = (2 * np.arange(_BLOCKS) + 1) * len(mondays) // (2 * _BLOCKS) - _BLOCK_WEEKS
    starts = np.maximum(starts, 1)
    return [Span(range(mondays[n], mondays[n + _BLOCK_WEEKS]), HORIZON) for n in starts]


def halves(index: pd.DatetimeIndex) -> tuple[slice, slice]:
    """As labels. What trains on one half is scored on the other."""
    middle = index[HORIZON * (len(index) // HORIZON // 2)]
    return slice(None, middle - pd.Timedelta(seconds=1)), slice(middle, None)
