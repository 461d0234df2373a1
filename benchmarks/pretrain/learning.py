"""The three networks' sizes and losses, and their training, one after the other."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from finestep.resamplers.learning import Objective, train
from finestep.resamplers.upsamplers.shipped import (
    BINS,
    LATENT,
    PROPOSALS,
    SHAPES,
    bins,
    guess,
    mood,
    polynomials,
    texture,
    weigh,
)

from .examples import Examples, Slot

Batch = dict[str, Tensor]
Weights = dict[str, Tensor]
Loss = Callable[[Weights, Batch, Slot], Tensor]
Layers = dict[str, tuple[int, int]]  # inputs, outputs

TEXTURE_WIDTH = 128
RUN = 32


def _gated(name: str, *sizes: int) -> Layers:
    layers = dict(zip(("first", "second", "out"), pairwise(sizes), strict=True))
    layers["filters"] = (sizes[0], sizes[2])
    return {f"{name}.{layer}": size for layer, size in layers.items()}


def _columns(pairs: Tensor) -> Tensor:
    return pairs.flatten(0, 1).T.float()


def _guess(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    shapes = torch.tensor(polynomials(*slot), dtype=torch.float32)
    departure = guess(weights, _columns(batch["features"]), slot[1]).T @ shapes
    return departure.view_as(batch["error"]) * batch["scale"][..., None]


def _squared(estimate: Tensor, batch: Batch) -> Tensor:
    return (((estimate - batch["error"]) ** 2).mean((1, 2)) * batch["weight"]).mean()


def guess_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    return _squared(_guess(weights, batch, slot), batch)


def guide_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    trust, shares = weigh(weights, _columns(batch["evidence"]))
    trust = (trust.view_as(batch["usable"]) * batch["usable"])[..., None]
    guided = (shares.T.reshape(-1, 2, PROPOSALS, 1) * batch["details"]).sum(2)
    return _squared(trust * guided + (1 - trust) * _guess(weights, batch, slot), batch)


def draw_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    """Proper scores of four draws: of the path, its values, its ramps and its extremes."""
    draws, pairs = 4, len(batch["error"])
    moods = mood(weights, _columns(batch["features"])).repeat(1, draws)
    latent = torch.randn(draws * pairs, 3, LATENT)
    latent = torch.cat([latent[:, :-1], latent[:, 1:]], -1)
    drawn = texture(weights, moods, _columns(latent), torch.randn(BINS, moods.shape[1]))
    parts = drawn.T @ torch.tensor(bins(*slot), dtype=torch.float32)
    departure = parts.view(draws, *batch["error"].shape) * batch["scale"][..., None]
    paths = torch.cat([batch["error"][None], departure + _guess(weights, batch, slot)])
    paths = paths + batch["base"]  # the truth, and then the draws
    ramps = paths.flatten(2).diff()
    rough = ramps.square().mean(-1, keepdim=True).add(1e-8).sqrt()
    seam = ramps[..., slot[0] - 1, None]
    extremes = torch.cat([paths.amax(-1), paths.amin(-1)], -1)
    summary = torch.cat([rough, rough, seam, seam.abs(), extremes], -1)

    def score(values: Tensor, distance: Callable[[Tensor], Tensor]) -> Tensor:
        truth, drawn = values[:1], values[1:]
        return distance(drawn - truth).mean(0) - distance(drawn - drawn.roll(1, 0)).mean(0) / 2

    def absolute(gap: Tensor) -> Tensor:
        return gap.abs().mean(-1)

    total = score(paths.flatten(2), absolute) + score(summary, absolute)
    total = total + score(ramps, absolute) / 2
    total = total + score(paths, lambda gap: gap.square().mean(-1).add(1e-8).sqrt().mean(-1)) / 2
    # Those scores barely see the shape of the ramps' distribution, so it is matched as well: over
    # each run of examples, which is mostly from one series.
    ranked = ramps[:, : pairs // RUN * RUN].reshape(draws + 1, pairs // RUN, -1).abs().sort().values
    return (total * batch["weight"]).mean() + 2 * (ranked[1:] - ranked[:1]).abs().mean()


@dataclass(frozen=True)
class Stage:
    layers: Callable[[Examples], Layers]
    loss: Loss
    guided: bool
    steps: int
    batch_pairs: int
    weight_decay: float = 0.1
    run: int = 1  # neighbouring examples that are drawn together
    house_repeats: int = 1


STAGES = {
    "guess": Stage(
        lambda seen: _gated("guess", seen["features"].shape[-1], 160, 128, 2 * SHAPES),
        guess_loss,
        guided=False,
        steps=50_000,
        batch_pairs=512,
        weight_decay=0.2,
    ),
    "draw": Stage(
        lambda seen: {
            **_gated("mood", seen["features"].shape[-1], 160, 96, 1 + TEXTURE_WIDTH),
            "texture.noise": (2 * LATENT, TEXTURE_WIDTH),
            "texture.second": (TEXTURE_WIDTH, TEXTURE_WIDTH),
            "texture.shape": (TEXTURE_WIDTH, BINS),
            "texture.flicker": (TEXTURE_WIDTH, BINS),
        },
        draw_loss,
        guided=False,
        steps=42_000,
        batch_pairs=256,
        run=RUN,
        house_repeats=3,  # on their own share, draws for real houses come out too smooth
    ),
    "guide": Stage(
        lambda seen: _gated("guide", seen["evidence"].shape[-1], 96, 64, 1 + PROPOSALS),
        guide_loss,
        guided=True,
        steps=20_000,
        batch_pairs=256,
    ),
}


def learn(
    name: str,
    fixed: Weights,
    examples: dict[Slot, Examples],
    held_out: dict[Slot, Examples],
    share: float,
) -> tuple[Weights, float]:
    """The weights of one stage, given those of the earlier ones, and their validation loss."""
    stage = STAGES[name]
    slots, checks = _tensors(examples), _tensors(held_out)
    layers = stage.layers(next(iter(examples.values())))
    linears = [nn.Linear(*size) for size in layers.values()]
    own: Weights = {}
    for layer, linear in zip(layers, linears, strict=True):
        linear.bias = nn.Parameter(torch.full((linear.out_features, 1), float("filters" in layer)))
        if layer.endswith(".out"):  # start from the baseline
            linear.weight.data *= 0.01
        own |= {f"{layer}.weight": linear.weight, f"{layer}.bias": linear.bias}
    module, weights = nn.ModuleList(linears), fixed | own
    sizes = torch.tensor([float(len(data["weight"])) for data in slots.values()])
    pools = {
        slot: torch.repeat_interleave(1 + (stage.house_repeats - 1) * data["of_houses"].long())
        for slot, data in slots.items()
    }

    def loss() -> Tensor:
        slot = list(slots)[torch.multinomial(sizes, 1)]
        starts = pools[slot][torch.randint(len(pools[slot]), (stage.batch_pairs // stage.run, 1))]
        rows = (starts + torch.arange(stage.run)).flatten() % len(slots[slot]["weight"])
        return stage.loss(
            weights, {k: v.index_select(0, rows) for k, v in slots[slot].items()}, slot
        )

    def validate() -> float:
        losses = [float(stage.loss(weights, batch, slot)) for slot, batch in checks.items()]
        return float(np.average(losses, weights=[len(b["weight"]) for b in checks.values()]))

    optimiser = torch.optim.AdamW(
        module.parameters(), 2e-3, (0.9, 0.99), weight_decay=stage.weight_decay, fused=True
    )
    objective = Objective(name, loss, optimiser, clip_norm=1)
    steps = max(1, round(stage.steps * share))
    history = train(module, [objective], steps, validate, description=f"Training {name}")
    return {key: value.detach() for key, value in own.items()}, min(history.curves["validation"])


def _tensors(examples: dict[Slot, Examples]) -> dict[Slot, Batch]:
    return {
        slot: {key: torch.from_numpy(array) for key, array in data.items()}
        for slot, data in sorted(examples.items())
    }
