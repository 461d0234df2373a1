"""How large the detail is in each series and interval, from what the coarse values show."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ...core.task import Array
from ...learning.training import Objective, adam, as_tensor, train
from .conditions import FEATURES, TRAITS

_LEAST_SIZE, _LARGEST_SIZE = 0.01, 20.0  # against the coarse changes beside an interval
_PENALTY = 1e-3
_ITERATIONS = 15


class SizeNetwork(nn.Sequential):
    """From an interval's features to the size of its detail, so that the denoiser sees one size."""

    def __init__(self) -> None:
        super().__init__(nn.Linear(FEATURES, 32), nn.SiLU(), nn.Linear(32, 1))

    def learn(self, features: Array, sizes: Array, steps: int) -> None:
        """The mean of `sizes` (examples,), with the same relative error for small and large."""
        inputs, wanted = as_tensor(features), as_tensor(sizes.clip(_LEAST_SIZE, _LARGEST_SIZE))

        def loss() -> Tensor:
            picks = torch.randint(len(inputs), (512,))
            logs = self(inputs[picks])[:, 0]
            return (logs + wanted[picks] * (-logs).exp()).mean()

        objective = Objective("size", loss, adam(self.parameters(), 0.02))
        train(self, [objective], steps, description="Sizing csdi's detail")

    @torch.no_grad()
    def sizes(self, features: Array) -> Array:
        """From (..., FEATURES) to (..., 1)."""
        return self(as_tensor(features)).exp().clamp(_LEAST_SIZE, _LARGEST_SIZE).cpu().numpy()


@dataclass(frozen=True)
class Gain:
    """A factor on a series' draws: `size` times exp(features @ slopes).

    Features are kept within those of training.
    """

    size: float
    slopes: list[float]
    lowest: list[float]
    highest: list[float]

    @classmethod
    def constant(cls, size: float) -> Self:
        return cls(size, [0.0] * TRAITS, [0.0] * TRAITS, [0.0] * TRAITS)

    @classmethod
    def fit(cls, features: Array, squares: Array, exposure: Array) -> Self:
        """The gain for which `exposure` * gain² adds up to the `squares`, by Poisson regression.

        `features` is (examples, features), and the other two are (examples,).
        """
        terms = np.column_stack([np.ones(len(features)), features - features.mean(0)])
        penalty = _PENALTY * np.diag(np.r_[1e-6, np.ones(features.shape[1])])
        total = squares.sum() + 1e-18 * exposure.sum()
        logs = np.r_[np.log(total / exposure.sum()), np.zeros(features.shape[1])]
        for _ in range(_ITERATIONS):  # Newton's method, in steps that cannot overshoot far
            expected = exposure * np.exp(terms @ logs) / total
            slope = terms.T @ (squares / total - expected) - penalty @ logs
            step = np.linalg.solve(terms.T * expected @ terms + penalty, slope)
            logs += step / max(1, np.abs(terms @ step).max() / 3)
        size = float(np.exp((logs[0] - features.mean(0) @ logs[1:]) / 2))
        return cls(
            size, (logs[1:] / 2).tolist(), features.min(0).tolist(), features.max(0).tolist()
        )

    def __call__(self, features: Array) -> Array:
        """From (..., features) to (..., 1)."""
        return self.size * np.exp(features.clip(self.lowest, self.highest) @ self.slopes)[..., None]
