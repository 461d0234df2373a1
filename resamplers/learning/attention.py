"""Attention blocks on (batch, time, width)."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def _taps(values: Tensor, kernel: int) -> Tensor:
    """Each step's `kernel` neighbours side by side, with zeros past the ends."""
    if kernel == 1:
        return values
    length, half = values.shape[1], kernel // 2
    padded = functional.pad(values, (0, 0, half, half))
    return torch.cat([padded[:, i : i + length] for i in range(kernel)], -1)


class Conv(nn.Linear):
    """A convolution over time that keeps the length. As one product it is quicker on a CPU."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__(inputs * kernel, outputs)
        self.kernel = kernel

    def forward(self, values: Tensor) -> Tensor:
        return super().forward(_taps(values, self.kernel))


class Attention(nn.Module):
    """Multi-head attention. With a `kernel`, queries and keys see the local trend."""

    def __init__(self, width: int, heads: int, kernel: int = 1) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key = Conv(width, width, kernel), Conv(width, width, kernel)
        self.value, self.out = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        memory = tokens if memory is None else memory
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(tokens), self.key(memory), self.value(memory))
        )
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return self.out(mixed.transpose(1, 2).flatten(2))


class DualAttention(nn.Module):
    """Attention over time and over channels side by side, with the same queries and keys.

    Gives both results, `inner` channels each. With `keys`, time is pooled to that many of them,
    so that the cost grows only with the length. A `length` makes the values of the channel
    attention a mix over time, and not over channels.
    """

    def __init__(
        self,
        width: int,
        inner: int,
        heads: int = 1,
        kernel: int = 1,
        keys: int | None = None,
        length: int | None = None,
    ) -> None:
        super().__init__()
        self.heads, self.keys = heads, keys
        self.project = Conv(width, (3 if length else 4) * inner, kernel)
        self.over_time = nn.Linear(length, length) if length else None

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.project(tokens)
        if self.over_time is not None:
            parts = torch.cat([parts, self.over_time(tokens.mT).mT], -1)
        by_head = parts.unflatten(-1, (4, self.heads, -1))
        query, key, value, channels = by_head.permute(2, 0, 3, 1, 4)  # (batch, head, time, channel)
        by_channel = channels @ (query.mT @ key / tokens.shape[1]).softmax(-2)
        by_time = functional.scaled_dot_product_attention(
            query, pooled(key, self.keys), pooled(value, self.keys)
        )
        return torch.cat([by_time, by_channel], 1).transpose(1, 2).flatten(2)


def pooled(tokens: Tensor, count: int | None) -> Tensor:
    """The means of equal stretches of the last axis but one, which leave about `count`."""
    length = tokens.shape[-2]
    if count is None or length < 2 * count:
        return tokens
    power_of_two = 2 ** math.floor(math.log2(length // count))
    size = math.gcd(length, power_of_two)  # it has to divide the length
    return tokens.unflatten(-2, (-1, size)).mean(-2)


class Fusion(nn.Module):
    """Multi-scale attention aggregation: merges branches by weighing times and channels."""

    def __init__(self, width: int, branches: int) -> None:
        super().__init__()
        narrow = max(width // 2, 2)
        self.reduce = nn.Linear(branches * width, narrow)
        self.scales: Any = nn.ModuleList(Conv(narrow, narrow, kernel) for kernel in (3, 5, 7))
        self.by_time = Conv(2, 1, 7)
        self.by_channel = nn.Sequential(
            nn.Linear(2 * narrow, narrow), nn.ReLU(), nn.Linear(narrow, narrow)
        )
        self.restore = nn.Linear(narrow, width)

    def forward(self, *branches: Tensor) -> Tensor:
        merged = self.reduce(torch.cat(branches, -1))
        scales = self._sum_of_scales(merged)
        times = self.by_time(torch.stack([scales.mean(-1), scales.amax(-1)], -1)).sigmoid()
        channels = self.by_channel(torch.cat([merged.mean(1), merged.amax(1)], -1)).sigmoid()
        return self.restore(times * scales + channels[:, None] * merged)

    def _sum_of_scales(self, merged: Tensor) -> Tensor:
        """As one convolution with the sum of their kernels, which is quicker."""
        widest, weights, biases = self.scales[-1], [], []
        for scale in self.scales:
            margin = (widest.in_features - scale.in_features) // 2
            weights.append(functional.pad(scale.weight, (margin, margin)))
            biases.append(scale.bias)
        weight, bias = (torch.stack(each).sum(0) for each in (weights, biases))
        return functional.linear(_taps(merged, widest.kernel), weight, bias)


class Residual(nn.Module):
    """`block` on the normalised tokens, added to them."""

    def __init__(self, width: int, block: nn.Module, dropout: float) -> None:
        super().__init__()
        self.norm, self.block, self.dropout = nn.LayerNorm(width), block, nn.Dropout(dropout)

    def forward(self, tokens: Tensor, *others: Tensor) -> Tensor:
        return tokens + self.dropout(self.block(self.norm(tokens), *others))


def feed_forward(width: int, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """A code (len(positions), width) for positions, which need not be whole."""
    angles = positions[:, None] * 2 * 100 ** -torch.linspace(0, 1, width // 2)
    return torch.cat([angles.sin(), angles.cos()], -1)
