"""Removing the hidden units that training has switched off for good. They only cost time."""

from typing import Any

import numpy as np
from numpy.random import Generator

from finestep.resamplers.core import Array
from finestep.resamplers.upsamplers.shipped import HIDDEN_LAYERS, LATENT, gated, texture

_ROUND_WIDTH = 8  # matrix products are quickest at a multiple of it


class _Watched:
    """Stands in for a layer's matrix, and notes which of its inputs were ever other than 0."""

    def __init__(self, matrix: Array) -> None:
        self.matrix, self.used = matrix, np.zeros(matrix.shape[1], bool)

    def __matmul__(self, inputs: Array) -> Array:
        self.used |= inputs.any(1)
        return self.matrix @ inputs


def pruned(weights: dict[str, Array], features: Array, rng: Generator) -> dict[str, Array]:
    """The weights without the units that are 0 on all `features` (examples, features)."""
    watched = {
        f"{taker}.weight": _Watched(weights[f"{taker}.weight"]) for _, taker in HIDDEN_LAYERS
    }
    running: dict[str, Any] = weights | watched
    for part in np.array_split(features, len(features) // 4096 + 1):
        columns = part.T.astype(np.float32)
        gated(running, "guess", columns)
        latent = rng.standard_normal((LATENT, len(part)), np.float32)
        texture(running, gated(running, "draw", columns), latent)

    kept = dict(weights)
    for makers, taker in HIDDEN_LAYERS:
        used = watched[f"{taker}.weight"].used
        used[np.flatnonzero(~used)[: -used.sum() % _ROUND_WIDTH]] = True
        kept[f"{taker}.weight"] = kept[f"{taker}.weight"][:, used]
        for name in (f"{maker}.{part}" for maker in makers for part in ("weight", "bias")):
            kept[name] = kept[name][used]
    return {name: np.ascontiguousarray(tensor) for name, tensor in kept.items()}
