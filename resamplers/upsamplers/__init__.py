"""The methods that upsample. Those that train have a folder each, and load torch."""

from .clear_sky import WithClearSky

__all__ = ["WithClearSky"]
