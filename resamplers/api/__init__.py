"""The functions that users call, one file for each. `docs/api.md` is their manual."""

from .repeated import RepeatedRealistic

__all__ = ["RepeatedRealistic"]
