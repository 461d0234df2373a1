"""The shipped networks. They run on numpy arrays, and on torch tensors for training.

Weights are (outputs, inputs), and data is (features, examples).
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from ...core.task import Array
from ...timeseries.regrid import rebin

Weights = Mapping[str, Any]

SHAPES = 6  # polynomials that a best guess is made of
BINS = 60  # parts of an interval that a draw is made of
LATENT = 8  # random numbers for each interval that shape its draw and the next one
CHUNK = 512


def in_chunks(network: Callable[..., Array], *inputs: Array) -> Array:
    """`network(*inputs)`, on so few examples at a time that its layers stay in the cache."""
    starts = range(0, inputs[0].shape[1], CHUNK)
    parts = [network(*(each[:, at : at + CHUNK] for each in inputs)) for at in starts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def gated(weights: Weights, name: str, features: Any) -> Any:
    """Two hidden layers decide how much of each linear filter of the features to pass on."""
    hidden = _relu(weights, f"{name}.second", _relu(weights, f"{name}.first", features))
    return _affine(weights, f"{name}.out", hidden * _affine(weights, f"{name}.filters", features))


def guess(weights: Weights, features: Any, instant: bool) -> Any:
    """The best guess's departure from the baseline, as coefficients of `polynomials`."""
    coefficients = gated(weights, "guess", features)
    return coefficients[SHAPES:] if instant else coefficients[:SHAPES]


def mood(weights: Weights, features: Any) -> Any:
    """What all draws of an interval share. The first row sets their size."""
    return gated(weights, "mood", features)


def texture(weights: Weights, moods: Any, latent: Any, white: Any) -> Any:
    """A draw's departure from the best guess (BINS, examples), for unit normal noise."""
    hidden = _affine(weights, "texture.noise", latent) + moods[1:]
    hidden = _relu(weights, "texture.second", _positive(hidden))
    shape = _affine(weights, "texture.shape", hidden)
    flicker = _affine(weights, "texture.flicker", hidden) * white
    return (shape + flicker) * 2 ** moods[0].clip(-10, 4)


@lru_cache(maxsize=64)
def polynomials(factor: int, instant: bool) -> Array:
    """(SHAPES, factor): shapes with no mean or, for samples, with no value at the start."""
    at = np.linspace(-1, 1, factor + 1)
    units = np.eye(SHAPES + 1)[1:]
    if instant:
        values = legendre.legval(at[:-1], units.T)
        return (values - values[:, :1]) / 2
    return np.diff(legendre.legval(at, legendre.legint(units.T))) * factor / 2


@lru_cache(maxsize=64)
def bins(factor: int, instant: bool) -> Array:
    """(BINS, factor): from a draw's bins to parts with no mean, or none at the start."""
    if instant:
        at = np.arange(factor) * BINS / factor
        matrix = np.array([np.interp(at, np.arange(BINS), unit) for unit in np.eye(BINS)])
        matrix[0] = 0
        return matrix
    if factor > BINS:
        at = (np.arange(factor) + 0.5) * BINS / factor - 0.5
        matrix = np.array([np.interp(at, np.arange(BINS), unit) for unit in np.eye(BINS)])
    else:
        matrix = rebin(np.eye(BINS), factor)
    return matrix - matrix.mean(1, keepdims=True)


def _affine(weights: Weights, name: str, inputs: Any) -> Any:
    outputs = weights[f"{name}.weight"] @ inputs
    outputs += weights[f"{name}.bias"]
    return outputs


def _relu(weights: Weights, name: str, inputs: Any) -> Any:
    return _positive(_affine(weights, name, inputs))


def _positive(values: Any) -> Any:
    """In place where no gradient is needed. numpy compares faster with a row than a number."""
    if isinstance(values, np.ndarray):
        return np.maximum(values, np.zeros(values.shape[1], values.dtype), out=values)
    return values.clip(min=0)
