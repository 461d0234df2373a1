"""The one training loop."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

import torch
from torch import Tensor, nn

from ..core.errors import InputError
from ..core.progress import track
from ..core.task import Array
from .checkpoint import Checkpoint, optimiser_tensors, restore_optimiser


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
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


@contextmanager
def on_best_device(network: nn.Module) -> Iterator[None]:
    """Keep `network`, and new tensors, on a GPU inside the block, if there is one."""
    if not torch.cuda.is_available():
        yield
        return
    try:
        with torch.device("cuda"):
            network.cuda()
            yield
    finally:
        network.cpu()


def adam(parameters: Iterable[Tensor], rate: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(parameters, rate, weight_decay=0.01, fused=True)


def as_tensor(array: Array) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def cosine(step: int, steps: int) -> float:
    """The share of the learning rate at a step: a short warm-up, then half a cosine."""
    return min(1, (step + 1) / (0.03 * steps + 1)) * (1 + math.cos(math.pi * step / steps)) / 2


def train(
    network: nn.Module,
    objectives: Sequence[Objective],
    steps: int,
    validate: Callable[[], float] | None = None,
    *,
    checks: int = 10,
    schedule: Callable[[int, int], float] | None = cosine,
    patience: int | None = None,
    description: str = "Training",
    checkpoint: Checkpoint | None = None,
    stage: int = 1,
    chosen: nn.Module | None = None,
    start_score: float | None = None,
) -> History:
    """Take `steps` steps on each objective in turn, and leave `network` at its best check.

    The weights it starts with compete too, so training never makes the validation score worse.
    A `start_score` stands in for theirs, and an infinite one takes them out of the running.
    With a `checkpoint`, each check is saved, and the `stage` goes on from the last one. If only a
    part of the network is `chosen` by the score, the rest stays as the last step left it.
    Without a `schedule`, the learning rate stays as it is.
    With `patience`, training ends after that many checks in a row that were not the best.
    """
    if checkpoint is not None and checkpoint.progress["stage"] > stage:
        return History()
    run = _Run(network, network if chosen is None else chosen, objectives, validate)
    rates = [objective.optimiser.defaults["lr"] for objective in objectives]
    if checkpoint is not None and checkpoint.progress["stage"] == stage:
        run.resume(checkpoint)
    elif start_score is None:
        run.check()
    else:
        run.offer(start_score)
    network.train()
    done = max(run.history.steps, default=0)
    losses: dict[str, list[float]] = {objective.name: [] for objective in objectives}
    for step in track(range(done + 1, steps + 1), description, steps - done):
        for objective, rate in zip(objectives, rates, strict=True):
            if schedule is not None:
                for group in objective.optimiser.param_groups:
                    group["lr"] = rate * schedule(step - 1, steps)
            losses[objective.name] += [_update(objective) for _ in range(objective.repeats)]
        if step == steps or step % max(1, steps // checks) == 0:
            scores = {name: sum(values) / len(values) for name, values in losses.items()}
            run.history.steps.append(step)
            for name, score in (scores | run.check()).items():
                run.history.curves.setdefault(name, []).append(score)
            losses = {name: [] for name in losses}
            if checkpoint is not None:
                run.save(checkpoint, stage)
            if patience and run.stalled(patience):
                break
    if run.best:
        run.chosen.load_state_dict(run.best)
    network.eval()
    return run.history


def to_arrays(network: nn.Module) -> dict[str, Array]:
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def check_arrays(build: Callable[[], nn.Module], arrays: dict[str, Array]) -> None:
    """Refuse `arrays` that `build`'s network would not take, before it costs any memory."""
    with torch.device("meta"):
        shapes = {name: tuple(tensor.shape) for name, tensor in build().state_dict().items()}
    if shapes != {name: array.shape for name, array in arrays.items()}:
        raise ValueError("its tensors do not fit its settings")


def from_arrays(network: nn.Module, arrays: dict[str, Array]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    network.eval()


class _Run:
    """All that a training must remember to go on."""

    def __init__(
        self,
        network: nn.Module,
        chosen: nn.Module,
        objectives: Sequence[Objective],
        validate: Callable[[], float] | None,
    ) -> None:
        self.network, self.chosen = network, chosen
        self.objectives, self.validate = objectives, validate
        self.history, self.best_score = History(), math.inf
        self.best: dict[str, Tensor] = {}

    def check(self) -> dict[str, float]:
        if self.validate is None:
            return {}
        self.network.eval()
        with torch.no_grad():
            score = self.validate()
        self.offer(score)
        self.network.train()
        return {"validation": score}

    def offer(self, score: float) -> None:
        """Keep the present weights if this is the best score so far."""
        if score < self.best_score:
            self.best_score = score
            self.best = {name: each.clone() for name, each in self.chosen.state_dict().items()}

    def stalled(self, checks: int) -> bool:
        scores = self.history.curves["validation"]
        return len(scores) >= checks and min(scores[-checks:]) > self.best_score

    def save(self, checkpoint: Checkpoint, stage: int) -> None:
        progress = {"stage": stage, "best_score": self.best_score, "history": asdict(self.history)}
        groups = {each.name: optimiser_tensors(each.optimiser) for each in self.objectives}
        groups |= {"now": self.network.state_dict(), "best": self.best}
        random = {name: generator.get_state() for name, generator in self._generators().items()}
        checkpoint.save(progress, groups | {"random": random})

    def resume(self, checkpoint: Checkpoint) -> None:
        self.history = History(**checkpoint.progress["history"])
        self.best_score, self.best = checkpoint.progress["best_score"], checkpoint.tensors("best")
        self.network.load_state_dict(checkpoint.tensors("now"))
        for objective in self.objectives:
            restore_optimiser(objective.optimiser, checkpoint.tensors(objective.name))
        states = checkpoint.tensors("random")
        for name, generator in self._generators().items():
            if name in states:  # a training may move from the CPU to a GPU
                generator.set_state(states[name])

    @staticmethod
    def _generators() -> dict[str, torch.Generator]:
        """Of random numbers. A GPU has its own, which dropout draws from."""
        gpus = {f"gpu {n}": each for n, each in enumerate(torch.cuda.default_generators)}
        return {"cpu": torch.default_generator} | gpus


def _update(objective: Objective) -> float:
    loss = objective.loss()
    value = loss.item()
    if not math.isfinite(value):
        raise InputError(
            f"Training diverged: the {objective.name} loss is {value}. "
            "Lower the learning rate, or use a method that needs no training, such as 'auto'."
        )
    objective.optimiser.zero_grad()
    loss.backward()
    weights = [w for group in objective.optimiser.param_groups for w in group["params"]]
    nn.utils.clip_grad_norm_(weights, objective.clip_norm, foreach=True)
    objective.optimiser.step()
    return value
