"""Filling gaps. `docs/gaps.md` has the contract that every method obeys."""

from .filler import GappySeries
from .runs import Runs
from .series import gappy_series

__all__ = ["GappySeries", "Runs", "gappy_series"]
