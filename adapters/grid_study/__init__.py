"""What an hourly grid study misses: fine years are drawn, and each is solved in full."""

from .study import study_grid

__all__ = ["study_grid"]
