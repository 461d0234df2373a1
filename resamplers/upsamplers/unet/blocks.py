"""The blocks that the U-Net and its baselines are made of, on (batch, time, width)."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ...learning.attention import Attention, Conv, DualAttention, Residual
from .settings import UnetSettings

KEYS = 32  # that a compact attention pools time to
INNER = 16  # the most channels that it works with


class BatchNorm(nn.BatchNorm1d):
    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens.flatten(0, 1)).view_as(tokens)


class WithPositions(nn.Module):
    """Adds a learned vector for each position."""

    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.places = nn.Parameter(0.02 * torch.randn(length, width))

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.places


class Merge(nn.Linear):
    """A convolution whose stride is its kernel."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__(inputs * stride, outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens.reshape(len(tokens), -1, self.in_features))


class Pool(nn.Module):
    """Max pooling over pairs of tokens."""

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.maximum(tokens[:, ::2], tokens[:, 1::2])


class Double(nn.Module):
    """A transposed convolution with a kernel and a stride of two."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.both = nn.Linear(inputs, 2 * outputs, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.both(tokens).reshape(len(tokens), -1, len(self.bias)) + self.bias


def round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def convolutions(inputs: int, outputs: int, settings: UnetSettings) -> nn.Module:
    """In small batches, batch normalisation blurs a signal's level, so only the paper's has it."""
    norm = BatchNorm if settings.literal else nn.Identity
    return nn.Sequential(
        *(Conv(inputs, outputs, 3), norm(outputs), nn.ReLU()),
        *(Conv(outputs, outputs, 3), norm(outputs), nn.ReLU()),
    )


def plain(inputs: int, outputs: int, length: int, settings: UnetSettings) -> nn.Module:
    return convolutions(inputs, outputs, settings)


def dual(inputs: int, outputs: int, length: int, settings: UnetSettings) -> nn.Module:
    """Learned positions, dual attention, and convolutions."""
    if not settings.literal:
        inner = min(max(inputs // 2, 1), INNER)
        attention = _paired(inputs, round_up(inner, settings.heads), settings.heads)
        return nn.Sequential(
            WithPositions(length, inputs), attention, convolutions(inputs, outputs, settings)
        )
    layers = [WithPositions(length, inputs), DualAttention(inputs, inputs, kernel=3, length=length)]
    if inputs == 2 * outputs:  # the paper's decoder keeps its width through the attention
        return nn.Sequential(
            *layers, Conv(2 * inputs, inputs, 3), convolutions(inputs, outputs, settings)
        )
    return nn.Sequential(*layers, convolutions(2 * inputs, outputs, settings))


def self_attention(inputs: int, outputs: int, length: int, settings: UnetSettings) -> nn.Module:
    attention = Residual(outputs, Attention(outputs, settings.heads), 0)
    return nn.Sequential(
        convolutions(inputs, outputs, settings), WithPositions(length, outputs), attention
    )


def paired(inputs: int, outputs: int, length: int, settings: UnetSettings) -> nn.Module:
    """UNETR++'s: paired attention at the full width with few keys, and residual convolutions."""
    return nn.Sequential(
        nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs),
        WithPositions(length, outputs),
        _paired(outputs, outputs, settings.heads),
        Residual(
            outputs,
            nn.Sequential(convolutions(outputs, outputs, settings), nn.Linear(outputs, outputs)),
            0,
        ),
    )


def _paired(width: int, inner: int, heads: int) -> nn.Module:
    both = DualAttention(width, inner, heads, keys=KEYS)
    return Residual(width, nn.Sequential(both, nn.Linear(2 * inner, width)), 0)


# (inputs, outputs, length, settings)
Block = Callable[[int, int, int, UnetSettings], nn.Module]
