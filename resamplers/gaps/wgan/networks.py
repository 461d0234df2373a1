"""The generator (the paper's equations 1 to 4) and the critic (equation 5)."""

import torch
from torch import Tensor, nn

from .settings import WganSettings

LEAK = 0.2
PATCHES = 12  # into which the critic cuts a day, whatever the data's step


class WganGenerator(nn.Module):
    """From the values before a moment, and noise, to the values after it."""

    def __init__(self, options: WganSettings) -> None:
        super().__init__()
        self.options, half = options, -(-options.width // 2)
        self.local = _two_layers(options.history, options.summary, options.summary)
        self.random = _two_layers(options.noise, half, half)
        self.head = _two_layers(options.summary + half, options.width, options.horizon)
        for layer in list(self.random)[::2]:  # from torch's faint start, the noise stays unused
            nn.init.kaiming_normal_(layer.get_parameter("weight"), LEAK)

    def forward(self, history: Tensor, noise: Tensor) -> Tensor:
        return self.head(torch.cat([self.local(history), self.random(noise)], -1))


class Critic(nn.Module):
    """Scores a history together with what follows it.

    The days are the channels of its convolutions. Laid end to end, they would be too far apart
    for it to see whether the two parts fit each other.
    """

    def __init__(self, options: WganSettings) -> None:
        super().__init__()
        self.period, channels = options.period, -(-options.width // 2)
        self.days, self.patch = -(-options.window // self.period), -(-self.period // PATCHES)
        # A convolution whose stride is its width is a linear layer on patches, and faster so.
        self.first = nn.Linear(self.days * self.patch, channels)
        self.second = nn.Linear(3 * channels, channels)
        self.score = nn.Linear(PATCHES // 3 * channels, 1)
        self.activate = nn.LeakyReLU(LEAK)
        self.finish = nn.Sigmoid() if options.sigmoid else nn.Identity()

    def forward(self, window: Tensor) -> Tensor:
        days = _rows(window, self.days, self.period)
        patches = _rows(days, PATCHES, self.patch).transpose(1, 2).flatten(2)
        features = self.activate(self.first(patches)).reshape(len(window), PATCHES // 3, -1)
        return self.finish(self.score(self.activate(self.second(features)).flatten(1)))


def _rows(values: Tensor, count: int, length: int) -> Tensor:
    """The last axis as `count` rows of `length`, padded with zeros."""
    if short := count * length - values.shape[-1]:
        values = nn.functional.pad(values, (0, short))
    return values.unflatten(-1, (count, length))


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden),
        nn.LeakyReLU(LEAK),
        nn.Linear(hidden, outputs),
        nn.LeakyReLU(LEAK),
    )
