"""The one reader of users' files. `docs/files.md` says what it understands."""

from .reader import read_series
from .reading import Reading

__all__ = ["Reading", "read_series"]
