"""Filling gaps. `docs/gaps.md` has the contract that every method obeys."""

from .runs import Runs
from .series import gappy_series

__all__ = ["Runs", "gappy_series"]
