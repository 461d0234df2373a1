"""The TS-MSDA U-Net, and the networks that its paper compares it with."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...learning.attention import Attention, Conv, Residual, feed_forward
from . import blocks
from .blocks import Block, Double, Merge, Pool, WithPositions
from .settings import UnetSettings


class Pyramid(nn.Module):
    """An encoder of blocks. Gives each level's tokens, each half as long and twice as wide."""

    def __init__(self, inputs: int, length: int, settings: UnetSettings) -> None:
        super().__init__()
        design, width = _ARCHITECTURES[settings.architecture], settings.width
        self.levels = nn.ModuleList([design.block(inputs, width, length, settings)])
        for _ in range(settings.layers):
            narrow, width, length = width, 2 * width, length // 2
            down = Merge(narrow, width, 2) if design.strided else Pool()
            block = design.block(width if design.strided else narrow, width, length, settings)
            self.levels.append(nn.Sequential(down, block))

    def forward(self, tokens: Tensor) -> list[Tensor]:
        outputs = []
        for level in self.levels:
            tokens = level(tokens)
            outputs.append(tokens)
        return outputs


class TransformerEncoder(nn.Module):
    """UNETR's encoder: a transformer on patches, whose layers are brought up to each level."""

    def __init__(self, inputs: int, length: int, settings: UnetSettings) -> None:
        super().__init__()
        patch = 2**settings.layers
        width = settings.width * patch
        self.top = blocks.convolutions(inputs, settings.width, settings)
        self.embed = nn.Sequential(
            Merge(inputs, width, patch), WithPositions(length // patch, width)
        )
        self.layers = nn.ModuleList(
            nn.Sequential(
                Residual(width, Attention(width, settings.heads), 0),
                Residual(width, feed_forward(width, 4 * width), 0),
            )
            for _ in range(settings.layers)
        )
        self.ups = nn.ModuleList(
            nn.Sequential(*(Double(width // 2**i, width // 2 ** (i + 1)) for i in range(times)))
            for times in reversed(range(settings.layers))
        )

    def forward(self, inputs: Tensor) -> list[Tensor]:
        tokens = self.embed(inputs)
        outputs = [self.top(inputs)]
        for layer, up in zip(self.layers, self.ups, strict=True):
            tokens = layer(tokens)
            outputs.append(up(tokens))
        return outputs


@dataclass(frozen=True)
class Architecture:
    block: Block
    encoder: Callable[[int, int, UnetSettings], nn.Module] = Pyramid
    strided: bool = False  # it halves by a convolution, and adds its skip connections


_ARCHITECTURES = {
    "dual": Architecture(blocks.dual),
    "plain": Architecture(blocks.plain),
    "self": Architecture(blocks.self_attention),
    "unetr": Architecture(blocks.plain, TransformerEncoder),
    "unetr++": Architecture(blocks.paired, strided=True),
}


class Backbone(nn.Module):
    """From (batch, length, inputs) to (batch, length, outputs)."""

    def __init__(self, inputs: int, outputs: int, length: int, settings: UnetSettings) -> None:
        super().__init__()
        self.design = design = _ARCHITECTURES[settings.architecture]
        self.encoder = design.encoder(inputs, length, settings)
        levels = [(settings.width * 2**i, length // 2**i) for i in reversed(range(settings.layers))]
        self.ups = nn.ModuleList(Double(2 * width, width) for width, _ in levels)
        self.decoder = nn.ModuleList(
            design.block(width if design.strided else 2 * width, width, its_length, settings)
            for width, its_length in levels
        )
        self.out = nn.Linear(settings.width, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        *skips, tokens = self.encoder(inputs)
        for up, block, skip in zip(self.ups, self.decoder, reversed(skips), strict=True):
            tokens = up(tokens)
            tokens = block(tokens + skip if self.design.strided else torch.cat([skip, tokens], -1))
        return self.out(tokens)


class Compact(nn.Module):
    """From (batch, window, inputs) to (batch, window, outputs, factor), a token for each interval.

    Each token gives all of its interval's fine values, so a larger factor costs next to nothing.
    A linear path beside the U-Net carries what needs no depth. Untrained, it answers zero.
    """

    def __init__(self, inputs: int, outputs: int, factor: int, settings: UnetSettings) -> None:
        super().__init__()
        self.factor, self.ripples = factor, settings.ripples
        self.stem = nn.Linear(inputs * (1 + 2 * settings.ripples), settings.width)
        self.backbone = Backbone(settings.width, outputs * factor, settings.window, settings)
        self.direct = Conv(inputs, outputs * factor, 3)
        _start_at_zero(self.backbone.out, self.direct)

    def forward(self, inputs: Tensor) -> Tensor:
        waves = [
            wave(2 * 3**i * inputs) for i in range(self.ripples) for wave in (torch.sin, torch.cos)
        ]
        fine = self.backbone(self.stem(torch.cat([inputs, *waves], -1))) + self.direct(inputs)
        return fine.unflatten(-1, (-1, self.factor))


class Literal(nn.Module):
    """The same with a token for each fine step, as in the paper."""

    def __init__(self, inputs: int, outputs: int, factor: int, settings: UnetSettings) -> None:
        super().__init__()
        self.factor, self.used = factor, settings.window * factor
        self.length = blocks.round_up(self.used, 2**settings.layers)
        self.backbone = Backbone(inputs + 1, outputs, self.length, settings)
        _start_at_zero(self.backbone.out)

    def forward(self, inputs: Tensor) -> Tensor:
        held = inputs.repeat_interleave(self.factor, 1)
        within = (torch.arange(self.used) % self.factor / self.factor).expand(len(inputs), -1)
        tokens = torch.cat([held, within[..., None]], -1)
        fine = self.backbone(functional.pad(tokens, (0, 0, 0, self.length - self.used)))
        return fine[:, : self.used].unflatten(1, (-1, self.factor)).mT


def _start_at_zero(*layers: nn.Linear) -> None:
    for layer in layers:
        nn.init.zeros_(layer.weight)
        nn.init.zeros_(layer.bias)
