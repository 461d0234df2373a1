"""The one training loop."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..progress import track
from ..task import Array


@dataclass
class Objective:
    """A loss on a fresh batch, and the optimiser that lowers it."""

    name: str
    loss: Callable[[], Tensor]
    optimiser: torch.optim.Optimizer
    repeats: int = 1  # updates in each step
    clip_norm: float = 10.0


@dataclass
class History:
    """The mean losses and the validation score at each check."""

    steps: list[int] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def train(
    network: nn.Module,
    objectives: Sequence[Objective],
    steps: int,
    validate: Callable[[], float] | None = None,
    *,
    checks: int = 10,
    anneal: bool = True,
    description: str = "Training",
) -> History:
    """Take `steps` steps on each objective in turn, and leave `network` at its best check.

    The weights it starts with compete too, so training never makes the validation score worse.
    """
    history = History()
    best = _Best(network, validate)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(objective.optimiser, lambda at: _rate(at, steps))
        for objective in objectives
        if anneal
    ]
    losses: dict[str, list[float]] = {objective.name: [] for objective in objectives}
    for step in track(range(1, steps + 1), description, steps):
        for objective in objectives:
            losses[objective.name] += [_update(objective) for _ in range(objective.repeats)]
        for schedule in schedules:
            schedule.step()
        if step == steps or step % max(1, steps // checks) == 0:
            scores = {name: sum(values) / len(values) for name, values in losses.items()}
            history.steps.append(step)
            for name, score in (scores | best.check()).items():
                history.curves.setdefault(name, []).append(score)
            losses = {name: [] for name in losses}
    best.restore()
    return history


def to_arrays(network: nn.Module) -> dict[str, Array]:
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def from_arrays(network: nn.Module, arrays: dict[str, Array]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    network.eval()


class _Best:
    def __init__(self, network: nn.Module, validate: Callable[[], float] | None) -> None:
        self.network, self.validate = network, validate
        self.score = math.inf
        self.state: dict[str, Tensor] | None = None
        self.check()

    def check(self) -> dict[str, float]:
        scores = {}
        if self.validate is not None:
            self.network.eval()
            with torch.no_grad():
                scores["validation"] = self.validate()
            if scores["validation"] < self.score:
                self.score = scores["validation"]
                self.state = copy.deepcopy(self.network.state_dict())
        self.network.train()
        return scores

    def restore(self) -> None:
        if self.state is not None:
            self.network.load_state_dict(self.state)
        self.network.eval()


def _update(objective: Objective) -> float:
    loss = objective.loss()
    if not torch.isfinite(loss):
        raise InputError(
            f"Training diverged: the {objective.name} loss is {loss.item()}. "
            "Lower the learning rate, or use a method that needs no training, such as 'auto'."
        )
    objective.optimiser.zero_grad()
    loss.backward()
    weights = [w for group in objective.optimiser.param_groups for w in group["params"]]
    nn.utils.clip_grad_norm_(weights, objective.clip_norm, foreach=True)
    objective.optimiser.step()
    return loss.item()


def _rate(step: int, steps: int) -> float:
    """A short warm-up, then half a cosine."""
    return min(1, (step + 1) / (0.03 * steps + 1)) * (1 + math.cos(math.pi * step / steps)) / 2
