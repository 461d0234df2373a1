"""The shipped networks. They run on numpy arrays, and on torch tensors for training.

Weights are (outputs, inputs), and data is (features, examples).
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from ...core.task import Array

Weights = Mapping[str, Any]

SHAPES = 6  # polynomials that a best guess is made of
CHUNK = 1104  # at a power of two, the rows of a layer would compete for the same cache lines
_LARGEST_FEATURE = 6.0
# For each hidden layer of the two large networks: the layers that make it, and that which takes it.
HIDDEN_LAYERS = (
    (("guess.first",), "guess.second"),
    (("guess.second", "guess.filters"), "guess.out"),
    (("draw.first",), "draw.second"),
    (("draw.second", "draw.filters"), "draw.out"),
    (("draw.third",), "draw.settings"),
)


def fit_together(weights: Weights, like: Weights) -> bool:
    """Whether these are the networks of `like`, whose hidden layers may have other widths."""
    if weights.keys() != like.keys():
        return False
    shapes = {name: list(tensor.shape) for name, tensor in like.items()}
    for makers, taker in HIDDEN_LAYERS:
        shapes[f"{taker}.weight"][1] = width = len(weights[f"{makers[0]}.weight"])
        for maker in makers:
            shapes[f"{maker}.weight"][0] = shapes[f"{maker}.bias"][0] = width
    return all(list(weights[name].shape) == shape for name, shape in shapes.items())


def in_chunks(network: Callable[..., Array], *inputs: Array, size: int = CHUNK) -> Array:
    """`network(*inputs)`, on so few examples at a time that its layers stay in the cache."""
    starts = range(0, inputs[0].shape[1], size)
    parts = [network(*(each[:, at : at + size] for each in inputs)) for at in starts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def without_constants(weights: Weights, features: Array) -> tuple[Weights, Array]:
    """Weights and features that give `guess` and `draw` the same outputs with less work.

    In one long series, a quarter of the features never change. They and the biases become the
    weights of a single feature that is always 1.
    """
    if features.shape[1] <= CHUNK:
        return weights, features
    varies = (features != features[:, :1]).any(1)
    constants, folded = np.where(varies, 0, features[:, 0])[:, None], dict(weights)
    for layer in ("guess.first", "guess.filters", "draw.first", "draw.filters"):
        offsets = _affine(weights, layer, constants)
        folded[f"{layer}.weight"] = np.hstack([weights[f"{layer}.weight"][:, varies], offsets])
        del folded[f"{layer}.bias"]
    fewer = features[[*np.flatnonzero(varies), 0]]
    fewer[-1] = 1
    return folded, fewer


def gated(weights: Weights, name: str, features: Any) -> Any:
    """Two hidden layers decide how much of each linear filter of the features to pass on."""
    hidden = _relu(weights, f"{name}.second", _relu(weights, f"{name}.first", features))
    passed = _affine(weights, f"{name}.filters", features)
    passed *= hidden
    return _affine(weights, f"{name}.out", passed)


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


def power_of_two(exponents: Any) -> Any:
    """numpy's `2 ** x` takes several times as long as its `exp`."""
    scaled = exponents * math.log(2)
    return np.exp(scaled) if isinstance(scaled, np.ndarray) else scaled.exp()


def _affine(weights: Weights, name: str, inputs: Any) -> Any:
    outputs = weights[f"{name}.weight"] @ inputs
    if (bias := weights.get(f"{name}.bias")) is not None:
        outputs += bias
    return outputs


def _relu(weights: Weights, name: str, inputs: Any) -> Any:
    return _positive(_affine(weights, name, inputs))


def _positive(values: Any) -> Any:
    """In place where no gradient is needed. numpy compares faster with a row than a number."""
    if isinstance(values, np.ndarray):
        return np.maximum(values, np.zeros(values.shape[1], values.dtype), out=values)
    return values.clip(min=0)
