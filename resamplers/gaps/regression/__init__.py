"""`auto` and `realistic` for gaps: a regression on the series' pattern, guides and gap ends."""

from .best_guess import AutoFiller
from .draw import RealisticFiller

__all__ = ["AutoFiller", "RealisticFiller"]
