"""The denoiser and the diffusion around it, after CSDI (Tashiro et al., arXiv 2107.03502)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.task import Array
from ...learning.attention import Attention, Conv, Residual, sinusoids
from ...learning.training import as_tensor
from .conditions import CONDITIONS, Description
from .settings import NOISE_STEPS, CsdiSettings
from .sizes import SizeNetwork

_BATCH_VALUES = 4096  # fine values at once, so that a layer stays in the processor's cache


class Layer(nn.Module):
    """Attention over time, then a gate that the conditions steer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.by_step = nn.Linear(width, width)
        self.attention = Residual(width, Attention(width, heads), 0)
        self.gate, self.condition = Conv(width, 2 * width, 3), nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, 2 * width)

    def forward(self, tokens: Tensor, step: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        mixed = self.attention(tokens + self.by_step(step))
        gate, value = (self.gate(mixed) + self.condition(side)).chunk(2, -1)
        change, skip = self.out(gate.sigmoid() * value.tanh()).chunk(2, -1)
        return (tokens + change) / 2**0.5, skip


class Diffusion(nn.Module):
    """Of the detail (batch, fine steps), given conditions (batch, fine steps, CONDITIONS)."""

    def __init__(self, settings: CsdiSettings) -> None:
        super().__init__()
        self.width = width = settings.width
        self.sizes = SizeNetwork() if settings.scales_each else None
        self.embed = Conv(1, width, 3)
        self.embed_step = nn.Sequential(nn.Linear(width, width), nn.SiLU())
        self.embed_side = nn.Sequential(
            Conv(CONDITIONS, width, 3), nn.SiLU(), nn.Linear(width, width)
        )
        self.layers = nn.ModuleList(Layer(width, settings.heads) for _ in range(settings.layers))
        self.out = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1))

    def unit(self, described: Description) -> Array:
        """(batch, intervals, 1): what a detail of 1 is in the data's own unit."""
        return described.unit * (1 if self.sizes is None else self.sizes.sizes(described.features))

    def loss(self, detail: Tensor, conditions: Tensor, known: Tensor) -> Tensor:
        steps = torch.randint(NOISE_STEPS, (len(detail),))
        signal, spread = _schedule()[:, steps, None]
        noise = torch.randn_like(detail)
        velocity = self._velocity(signal * detail + spread * noise, steps, self._side(conditions))
        errors = velocity - (signal * noise - spread * detail)
        return (errors * known).square().sum() / known.sum()

    @torch.no_grad()
    def draw(self, noise: Array, described: Description, visits: int) -> Array:
        """The detail that `noise` (batch, intervals, factor) turns into, in the data's unit."""
        count = max(1, _BATCH_VALUES // noise[0].size)
        batches = (
            as_tensor(noise).flatten(1).split(count),
            as_tensor(described.conditions).split(count),
        )
        drawn = [self._sample(*batch, visits) for batch in zip(*batches, strict=True)]
        return torch.cat(drawn).numpy().reshape(noise.shape) * self.unit(described)

    def _sample(self, noise: Tensor, conditions: Tensor, visits: int) -> Tensor:
        """The deterministic sampler (DDIM), so that the starting noise alone fixes a draw."""
        side, schedule = self._side(conditions), _schedule()
        steps = torch.linspace(NOISE_STEPS - 1, 0, visits).round().long()
        detail = noise
        for step in steps:
            signal, spread = schedule[:, step]
            noisy = noise if step == steps[0] else signal * detail + spread * noise
            velocity = self._velocity(noisy, step[None], side)
            detail, noise = signal * noisy - spread * velocity, spread * noisy + signal * velocity
        return detail

    def _side(self, conditions: Tensor) -> Tensor:
        places = sinusoids(torch.arange(conditions.shape[1]) / 2, self.width)
        return self.embed_side(conditions) + 0.2 * places

    def _velocity(self, noisy: Tensor, steps: Tensor, side: Tensor) -> Tensor:
        """Predicting this mix of noise and signal keeps few-step sampling stable."""
        step = self.embed_step(sinusoids(steps / 2, self.width))[:, None]
        tokens, skips = functional.silu(self.embed(noisy[..., None])) + side, []
        for layer in self.layers:
            tokens, skip = layer(tokens, step, side)
            skips.append(skip)
        return self.out(torch.stack(skips).sum(0) / len(skips) ** 0.5)[..., 0]


def _schedule() -> Tensor:
    """(2, NOISE_STEPS): the shares of signal and of noise, by CSDI's quadratic schedule."""
    kept = (1 - torch.linspace(1e-4**0.5, 0.5**0.5, NOISE_STEPS) ** 2).cumprod(0)
    return torch.stack([kept, 1 - kept]).sqrt()
