"""Resample energy time series and keep their energy. Numbers in, numbers out."""

from .api import downsample, draws, quantiles, upsample
from .errors import InputError
from .fitting import fit
from .gaps.api import fill_gaps, gap_mask
from .methods import GAP_METHODS, METHODS, load
from .model import Model

__all__ = [
    "GAP_METHODS",
    "METHODS",
    "InputError",
    "Model",
    "downsample",
    "draws",
    "fill_gaps",
    "fit",
    "gap_mask",
    "load",
    "quantiles",
    "upsample",
]
