"""`auto` and `realistic`: small pretrained networks that correct the spline. No torch needed."""

from .drawing import LATENT, SETTINGS, Shapes, draw_detail, noise_width, shapes_of, switched
from .extremes import describe_extremes
from .features import baseline, describe
from .guidance import PROPOSALS, propose, weigh
from .limits import LEAST_MARGIN, QUANTILES, find_limits, share_that_fits, within
from .model import WEIGHTS_PATH, Auto, Realistic
from .network import HIDDEN_LAYERS, SHAPES, gated, guess, polynomials, texture

__all__ = [
    "HIDDEN_LAYERS",
    "LATENT",
    "LEAST_MARGIN",
    "PROPOSALS",
    "QUANTILES",
    "SETTINGS",
    "SHAPES",
    "WEIGHTS_PATH",
    "Auto",
    "Realistic",
    "Shapes",
    "baseline",
    "describe",
    "describe_extremes",
    "draw_detail",
    "find_limits",
    "gated",
    "guess",
    "noise_width",
    "polynomials",
    "propose",
    "shapes_of",
    "share_that_fits",
    "switched",
    "texture",
    "weigh",
    "within",
]
