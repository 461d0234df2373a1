"""The three phases of training: the generator alone, with the discriminator, and against it."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..learning.training import Objective, train
from ..task import Array, Task
from .networks import Discriminator
from .recipes import Attempt, Recipe
from .settings import Settings

_LEAST_WINDOW = 4
_CHECKED_WINDOWS = 128


class Windows:
    """Gapless, varying windows of one length, from the training or the validation part."""

    def __init__(self, values: Array, length: int) -> None:
        self.values, self.length = values, length

        def in_windows(flags: Array) -> Array:
            counts = np.pad(flags.cumsum(1), [(0, 0), (1, 0)])
            return counts[:, length - 1 :] - counts[:, : -length + 1]

        steps = np.diff(values)
        usable = (in_windows(np.isnan(steps)) == 0) & (in_windows(steps != 0) > 0)
        self.series, self.starts = np.nonzero(usable)

    def take(self, picks: Array) -> Array:
        return self.values[
            self.series[picks, None], self.starts[picks, None] + np.arange(self.length)
        ]


def split_windows(values: Array, scale: int, window: int) -> tuple[Windows, Windows] | None:
    """Every fifth stretch is held out. Windows shrink until both parts have some."""
    length = min(window, values.shape[1] // (3 * scale))
    while length >= _LEAST_WINDOW:
        stretch = min(2 * window * max(scale, 4), values.shape[1] // 3)
        held_out = np.arange(values.shape[1]) // stretch % 5 == 1
        parts = [np.where(held_out == part, values, np.nan) for part in (False, True)]
        training, validation = (Windows(part, length * scale) for part in parts)
        if len(training.starts) and len(validation.starts):
            return training, validation
        length //= 2
    return None


class Trainer:
    def __init__(self, recipe: Recipe, task: Task, settings: Settings, seed: int) -> None:
        self.recipe, self.factor, self.settings = recipe, task.factor, settings
        self.rng = np.random.default_rng(seed)
        values = _standardised(task.values)
        found = {s: split_windows(values, s, settings.window) for s in recipe.scales(task.factor)}
        self.parts = {scale: parts for scale, parts in found.items() if parts is not None}
        self.known = np.count_nonzero(~np.isnan(values))
        self.discriminator = Discriminator(settings.width)
        # Through the softplus, every weight starts at 1.
        self.raw_weights = nn.Parameter(torch.full((len(recipe.terms) + 1,), np.log(np.e - 1)))

    def run(self) -> None:
        """Train the recipe's generator. With too little data, it stays the plain first guess."""
        settings, generator = self.settings, self.recipe.generator
        steps = self._default_steps() if settings.steps is None else settings.steps
        for phase in range(1, settings.phases + 1 if self.parts and steps else 0):
            share = 1 if phase == 1 else settings.later_share
            rate = settings.learning_rate * share
            own = [*generator.parameters(), self.raw_weights]
            objectives = [Objective("generator", partial(self._loss, phase), _adam(own, rate))]
            if phase == 2:
                judge = _adam(self.discriminator.parameters(), settings.learning_rate)
                objectives.insert(0, Objective("discriminator", self._discriminator_loss, judge))
            train(
                generator,
                objectives,
                max(1, round(steps * share)),
                partial(self._validate, phase),
                checks=max(2, round(8 * share)),
                description=f"Training gat, phase {phase} of {settings.phases}",
            )

    def _default_steps(self) -> int:
        if self.settings.recipe == "paper":  # 120 passes over the data
            return 120 * self.known // (self.settings.window * self.settings.batch)
        return min(self.known // 12, 900)

    def _attempt(self) -> Attempt:
        scale = int(self.rng.choice(list(self.parts)))
        windows = self.parts[scale][0]
        picks = self.rng.integers(len(windows.starts), size=self.settings.batch)
        return self.recipe.attempt(windows.take(picks), scale, self.factor)

    def _loss(self, phase: int) -> Tensor:
        attempt = self._attempt()
        terms = [*attempt.losses.values(), *([self._matching(attempt)] if phase > 1 else [])]
        if not self.recipe.learns_weights:
            return torch.stack(terms).sum()
        # Simply minimised, the weights would shrink to zero; the logarithm holds them up.
        weights = functional.softplus(self.raw_weights[: len(terms)])
        return (weights * torch.stack(terms) - 0.01 * weights.log()).sum()

    def _matching(self, attempt: Attempt) -> Tensor:
        real, made = map(self.discriminator.features, (attempt.real, attempt.made))
        return self.recipe.matching_weight * (real.detach() - made).square().sum(-1).mean()

    def _discriminator_loss(self) -> Tensor:
        with torch.no_grad():
            attempt = self._attempt()
        real, made = map(self.discriminator, (attempt.real, attempt.made))
        return -(functional.logsigmoid(real) + functional.logsigmoid(-made)).mean()

    def _validate(self, phase: int) -> float:
        total = 0.0
        for scale, (_, windows) in self.parts.items():
            picks = np.unique(np.linspace(0, len(windows.starts) - 1, _CHECKED_WINDOWS).astype(int))
            attempt = self.recipe.attempt(windows.take(picks), scale, self.factor)
            total += float(sum(attempt.losses.values()))
            # The paper's losses have no truth in them, so its later phases go by the features too.
            if phase > 1 and self.recipe.learns_weights:
                total += float(self._matching(attempt))
        return total


def _standardised(values: Array) -> Array:
    """Each series in units of its own steps, so that large and small ones weigh the same."""
    steps = np.nan_to_num(np.diff(values))
    size = np.sqrt((steps**2).sum(1, keepdims=True) / max(steps.shape[1], 1))
    return values / np.where(size > 0, size, 1)


def _adam(parameters: Iterable[Tensor], rate: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(parameters, rate, weight_decay=0.01, fused=True)
