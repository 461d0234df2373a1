"""Muon (Jordan et al., 2024): momentum whose matrices are orthogonalised before each step."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9


class Muon(torch.optim.AdamW):
    """Muon for the `matrices`, and AdamW for the other parameters, at one learning rate.

    `torch.optim.Muon` takes one matrix at a time. This takes all of one shape at once, which on a
    CPU is five to seven times quicker for the small matrices of `unet` and `csdi`.
    """

    def __init__(
        self, parameters: Iterable[Tensor], matrices: Iterable[Tensor], rate: float
    ) -> None:
        self.by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in matrices:
            self.by_shape[matrix.shape].append(matrix)
        self.momenta = {
            shape: torch.zeros(len(own), *shape) for shape, own in self.by_shape.items()
        }
        super().__init__(parameters, rate, weight_decay=0.01, fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for shape, matrices in self.by_shape.items():
            gradients = torch.stack([matrix.grad for matrix in matrices])  # type: ignore[misc]
            momentum = self.momenta[shape].lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalised(gradients.lerp(momentum, _MOMENTUM))
            for matrix, update in zip(matrices, updates, strict=True):
                # Scaled to the usual size of Adam's steps.
                matrix.mul_(1 - 0.01 * rate).sub_(update, alpha=0.2 * max(shape) ** 0.5 * rate)
                matrix.grad = None  # so that AdamW leaves it alone
        super().step()


def muon(network: nn.Module, inner: Iterable[nn.Module], rate: float) -> Muon:
    """Muon for the weights of the linear layers among `inner`, and AdamW for all the rest."""
    matrices = [layer.weight for layer in inner if isinstance(layer, nn.Linear)]
    return Muon(network.parameters(), matrices, rate)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """By Newton and Schulz's iteration, with coefficients that are quick rather than exact."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.mT if tall else x
