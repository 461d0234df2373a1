"""Resample energy time series and keep their energy. Numbers in, numbers out."""

from .api import downsample, draws, quantiles, upsample
from .errors import InputError
from .fitting import fit
from .methods import METHODS, load
from .model import Model

__all__ = [
    "METHODS",
    "InputError",
    "Model",
    "downsample",
    "draws",
    "fit",
    "load",
    "quantiles",
    "upsample",
]
