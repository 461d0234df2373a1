"""The generator and the discriminator. Both take windows of any length."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...learning.attention import Attention, Conv, Fusion, Residual, feed_forward, sinusoids
from .settings import GatSettings

KERNEL = 3


class Parallel(nn.Module):
    """Self-attention and convolutional attention side by side, then fused."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.plain, self.local = Attention(width, heads), Attention(width, heads, KERNEL)
        self.fusion = Fusion(width, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.fusion(self.plain(tokens), self.local(tokens))


class Spectral(nn.Module):
    """The FFT encoder: a feed-forward layer on each frequency of the tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = feed_forward(2 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        spectrum = torch.view_as_real(torch.fft.rfft(tokens, dim=1, norm="ortho"))
        mixed = torch.view_as_complex(self.mix(spectrum.flatten(2)).view(spectrum.shape))
        return torch.fft.irfft(mixed, tokens.shape[1], dim=1, norm="ortho")


_ATTENTIONS: dict[str, Callable[[int, int], list[nn.Module]]] = {
    "SELF": lambda width, heads: [Attention(width, heads)],
    "CONV": lambda width, heads: [Attention(width, heads, KERNEL)],
    "S+C": lambda width, heads: [Attention(width, heads), Attention(width, heads, KERNEL)],
    "S_C": lambda width, heads: [Parallel(width, heads)],
}


def _residuals(settings: GatSettings, *blocks: nn.Module) -> list[nn.Module]:
    return [Residual(settings.width, block, settings.dropout) for block in blocks]


def _attention(settings: GatSettings) -> list[nn.Module]:
    return _residuals(settings, *_ATTENTIONS[settings.attention](settings.width, settings.heads))


def _encoder(settings: GatSettings) -> nn.Module:
    blocks = []
    for _ in range(settings.layers):
        blocks += _attention(settings)
        blocks += _residuals(settings, feed_forward(settings.width, settings.width))
    return nn.Sequential(*blocks)


class Generator(nn.Module):
    """From a coarse window and a first fine guess to that guess's correction."""

    def __init__(self, settings: GatSettings) -> None:
        super().__init__()
        width, heads = settings.width, settings.heads
        self.width, self.free = width, settings.output == "free"
        self.embed_coarse, self.embed_fine = Conv(3, width, 5), nn.Linear(5, width)
        self.encoder = _encoder(settings)
        self.spectral = Spectral(width)
        self.fusion = Fusion(width, 2)
        layers = range(settings.layers)
        self.mixing = nn.ModuleList(
            nn.Sequential(*_attention(settings) if settings.decoder_attention else ())
            for _ in layers
        )
        self.attending = nn.ModuleList(
            _residuals(settings, *(Attention(width, heads) for _ in layers))
        )
        self.refining = nn.ModuleList(
            _residuals(settings, *(feed_forward(width, width) for _ in layers))
        )
        self.out = nn.Linear(width, 1 if self.free else 4)
        # The share of the correction that is applied to the data itself.
        self.trust = nn.Buffer(torch.ones(()))
        # Untrained, the correction is zero.
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, coarse: Tensor, guess: Tensor) -> Tensor:
        """`coarse` is (batch, length), with NaN in gaps; `guess` is (batch, length, factor)."""
        _, length, factor = guess.shape
        change = functional.pad(coarse.diff().nan_to_num(), (1, 1))
        known = (~coarse.isnan()).float()
        tokens = self.embed_coarse(torch.stack([coarse.nan_to_num(), 3 * change[:, 1:], known], -1))
        tokens = tokens + 0.2 * sinusoids(torch.arange(length) + 0.5, self.width)
        encoded = self.encoder(tokens)
        memory = encoded + self.fusion(encoded, self.spectral(tokens))

        detail = (guess - coarse[..., None]).nan_to_num()
        phase = ((torch.arange(factor) + 0.5) / factor * 2 - 1).expand_as(detail)
        own = torch.stack([guess.nan_to_num(), 4 * detail, phase, phase**2, detail * phase], -1)
        places = sinusoids((torch.arange(length * factor) + 0.5) / factor, self.width)
        queries = (self.embed_fine(own) + memory[:, :, None]).flatten(1, 2) + 0.2 * places
        for mix, attend, refine in zip(self.mixing, self.attending, self.refining, strict=True):
            queries = refine(attend(mix(queries), memory))
        if self.free:
            return 0.25 * self.out(queries).view_as(guess)

        # The output weighs shapes whose size follows the changes nearby, so flat stays flat.
        before, after = change[:, :-1, None], change[:, 1:, None]
        size = (before.abs() + after.abs()).expand_as(detail)
        shapes = torch.stack([detail, before * phase, after * phase, size], -1)
        return 0.25 * (self.out(queries).view_as(shapes) * shapes).sum(-1)


class Discriminator(nn.Module):
    """A transformer encoder whose tokens are averaged, so that it takes any number of them."""

    def __init__(self, settings: GatSettings) -> None:
        super().__init__()
        self.width = width = settings.width
        self.embed = nn.Linear(1, width)
        self.encoder = nn.Sequential(_encoder(settings), nn.LayerNorm(width))
        self.project = nn.Sequential(feed_forward(width, 2 * width), nn.LayerNorm(width))
        self.judge = nn.Sequential(
            nn.Linear(width, width // 2), nn.GELU(), nn.Linear(width // 2, 1)
        )

    def features(self, windows: Tensor) -> Tensor:
        """From (batch, length) to (batch, width). Windows of any length span the same time."""
        places = sinusoids(torch.linspace(0, 24, windows.shape[1]), self.width)
        tokens = self.encoder(self.embed(windows[..., None]) + 0.2 * places)
        return self.project(tokens.mean(1))

    def forward(self, windows: Tensor) -> Tensor:
        """The logit that each window is real."""
        return self.judge(self.features(windows))[:, 0]
