"""Filling gaps. `docs/gaps.md` has the contract that every method obeys."""

from .filler import GappySeries
from .regression.guides import choose_guides
from .regression.prior import PRIOR_FILE, Prior
from .regression.stages import DEPTHS, SMOOTHING_TERMS, StagedRegression
from .runs import Runs
from .series import gappy_series

__all__ = [
    "DEPTHS",
    "PRIOR_FILE",
    "SMOOTHING_TERMS",
    "GappySeries",
    "Prior",
    "Runs",
    "StagedRegression",
    "choose_guides",
    "gappy_series",
]
