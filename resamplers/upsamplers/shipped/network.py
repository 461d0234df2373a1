"""The shipped networks. They run on numpy arrays, and on torch tensors for training.

Weights are (outputs, inputs), and data is (features, examples).
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from ...core.task import Array

Weights = Mapping[str, Any]

SHAPES = 6  # polynomials that a best guess is made of
CHUNK = 512
_LARGEST_FEATURE = 6.0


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


def bounded(features: Array) -> Array:
    """Features in the range that the networks know. In place."""
    features[np.isnan(features)] = 0
    return features.clip(-_LARGEST_FEATURE, _LARGEST_FEATURE, out=features)


def texture(weights: Weights, context: Any, latent: Any) -> Any:
    """The settings of one draw of each interval, from its `context` and unit normal noise."""
    hidden = _positive(_affine(weights, "draw.noise", latent) + context)
    return _affine(weights, "draw.settings", _relu(weights, "draw.third", hidden))


@lru_cache(maxsize=64)
def polynomials(factor: int, instant: bool) -> Array:
    """(SHAPES, factor): shapes with no mean or, for samples, with no value at the start."""
    at = np.linspace(-1, 1, factor + 1)
    units = np.eye(SHAPES + 1)[1:]
    if instant:
        values = legendre.legval(at[:-1], units.T)
        return (values - values[:, :1]) / 2
    return np.diff(legendre.legval(at, legendre.legint(units.T))) * factor / 2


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
