"""Resample energy time series and keep their energy. Numbers in, numbers out."""

from .api.downsample import downsample
from .api.draws import draws, quantiles
from .api.fill_gaps import fill_gaps, gap_mask
from .api.fit import fit
from .api.resample import resample
from .api.score import score
from .api.upsample import upsample
from .core.errors import InputError
from .core.kinds import KINDS
from .core.methods import GAP_METHODS, METHODS, load
from .core.model import Model

__all__ = [
    "GAP_METHODS",
    "KINDS",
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
    "resample",
    "score",
    "upsample",
]
