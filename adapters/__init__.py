"""The outside: mosaik simulators, simbench, users' files and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .grid_study import study_grid
    from .resampler.simulator import Resampler
    from .resampler.wiring import connect
    from .simulators.file_source import FileSource

__all__ = ["FileSource", "Resampler", "connect", "study_grid"]

# Loaded on first use, so that the command line starts without mosaik and pandas.
_HOMES = {
    "FileSource": ".simulators.file_source",
    "Resampler": ".resampler.simulator",
    "connect": ".resampler.wiring",
    "study_grid": ".grid_study",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
