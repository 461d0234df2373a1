"""The four networks' sizes, and their training, one after the other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from finestep.resamplers.core import Array
from finestep.resamplers.learning import Objective, seeded, train
from finestep.resamplers.upsamplers.shipped import LATENT, PROPOSALS, QUANTILES, SETTINGS, SHAPES

from ..setting import Setting
from .corpus import Corpus
from .examples import RUN, Examples, Slot, of_intervals, of_ranges, posed
from .losses import Batch, Weights, draw_loss, guess_loss, guide_loss, range_loss
from .pruning import pruned

_CONTEXT = 64  # numbers that all draws of an interval share


@dataclass(frozen=True)
class Stage:
    examples: str  # "ranges", "intervals" or "guided"
    widths: tuple[int, int, int]  # of the gated network's hidden layers, and its outputs
    loss: Callable[[Weights, Batch, Slot], Tensor]
    steps: int
    batch: int
    weight_decay: float = 0.1
    run: int = 1  # neighbouring examples that are drawn together
    more_layers: dict[str, tuple[int, int]] = field(default_factory=dict)  # inputs, outputs


STAGES = {
    "range": Stage("ranges", (96, 48, len(QUANTILES)), range_loss, 15_000, 512, weight_decay=0.3),
    "guess": Stage("intervals", (160, 128, 2 * SHAPES), guess_loss, 50_000, 512, weight_decay=0.2),
    "draw": Stage(
        "intervals",
        (128, 64, _CONTEXT),
        draw_loss,
        40_000,
        384,
        run=RUN,
        more_layers={
            "noise": (LATENT, _CONTEXT),
            "third": (_CONTEXT, _CONTEXT),
            "settings": (_CONTEXT, SETTINGS),
        },
    ),
    "guide": Stage("guided", (96, 64, 1 + PROPOSALS), guide_loss, 20_000, 256),
}

SAMPLES = {"ranges": 6000, "intervals": 9000, "guided": 2000}
_PRUNING_SAMPLES = 500


def train_all(setting: Setting, seed: int) -> dict[str, Array]:
    """The weights of all stages."""
    share = setting.pick(0.002, 1, 1)
    corpus = Corpus(setting)
    weights: Weights = {}
    arrays: dict[str, Array] = {}

    @lru_cache(maxsize=1)
    def examples(sort: str) -> dict[Slot, Examples]:
        rng = np.random.default_rng([seed, list(SAMPLES).index(sort)])
        tasks = posed(corpus, rng, max(4, round(SAMPLES[sort] * share)), sort == "guided")
        return of_ranges(tasks, rng) if sort == "ranges" else of_intervals(tasks, rng, arrays)

    torch.set_num_threads(1)  # the same sums on any number of cores
    for name, stage in STAGES.items():
        with seeded(seed):
            own, loss = learn(name, weights, examples(stage.examples), share)
        weights |= own
        arrays |= {key: value.numpy() for key, value in own.items()}
        print(f"{name}: training loss {loss:.4f}", flush=True)
    return without_dead_units(arrays, corpus, seed, share)


def without_dead_units(
    arrays: dict[str, Array], corpus: Corpus, seed: int, share: float = 1
) -> dict[str, Array]:
    """Judged on fresh examples of the corpus."""
    rng = np.random.default_rng([seed, len(SAMPLES)])
    tasks = posed(corpus, rng, max(4, round(_PRUNING_SAMPLES * share)), guided=False)
    pairs = np.concatenate([slot["features"] for slot in of_intervals(tasks, rng, arrays).values()])
    return pruned(arrays, pairs.reshape(-1, pairs.shape[-1]), rng)


def learn(
    name: str, fixed: Weights, examples: dict[Slot, Examples], share: float
) -> tuple[Weights, float]:
    """The weights of one stage, given those of the earlier ones, and its last training loss."""
    stage = STAGES[name]
    slots = {
        slot: {key: torch.from_numpy(array) for key, array in data.items()}
        for slot, data in sorted(examples.items())
    }
    inputs = next(iter(slots.values()))["evidence" if stage.examples == "guided" else "features"]
    sizes = (inputs.shape[-1], *stage.widths)
    layers = dict(zip(("first", "second", "out"), pairwise(sizes), strict=True))
    layers |= {"filters": (sizes[0], sizes[2]), **stage.more_layers}
    linears = [nn.Linear(*size) for size in layers.values()]
    own: Weights = {}
    for layer, linear in zip(layers, linears, strict=True):
        linear.bias = nn.Parameter(torch.full((linear.out_features, 1), float(layer == "filters")))
        if layer == ("settings" if stage.more_layers else "out"):  # start from the baseline
            linear.weight.data *= 0.01
        own |= {f"{name}.{layer}.weight": linear.weight, f"{name}.{layer}.bias": linear.bias}
    module, weights = nn.ModuleList(linears), fixed | own
    counts = torch.tensor([float(len(data["features"])) for data in slots.values()])

    def loss() -> Tensor:
        slot = list(slots)[torch.multinomial(counts, 1)]
        runs = len(slots[slot]["features"]) // stage.run
        starts = stage.run * torch.randint(runs, (stage.batch // stage.run, 1))
        rows = (starts + torch.arange(stage.run)).flatten()
        batch = {key: data.index_select(0, rows) for key, data in slots[slot].items()}
        return stage.loss(weights, batch, slot)

    optimiser = torch.optim.AdamW(
        module.parameters(), 2e-3, (0.9, 0.99), weight_decay=stage.weight_decay, fused=True
    )
    objective = Objective(name, loss, optimiser, clip_norm=1)
    steps = max(1, round(stage.steps * share))
    history = train(module, [objective], steps, description=f"Training {name}")
    return {key: value.detach() for key, value in own.items()}, history.curves[name][-1]
