"""The three phases of training: the generator alone, with the discriminator, and against it."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.errors import InputError
from ...core.task import Array, Task, cut
from ...learning.checkpoint import Checkpoint
from ...learning.training import History, Objective, adam, on_best_device, train
from ...learning.windows import end_to_end, ragged, split_windows, step_size
from .networks import Discriminator
from .recipes import BatchResult, Recipe
from .settings import GatSettings

_CHECKED_WINDOWS = 128
# A wrong training_data costs with the square of this, and a right one gains in proportion.
_MOST_TRUST = 0.4
_MOST_STEPS = 900


class Trainer(nn.Module):
    def __init__(self, recipe: Recipe, task: Task, settings: GatSettings) -> None:
        super().__init__()
        self.recipe, self.factor, self.settings = recipe, task.factor, settings
        self.values = end_to_end(task.values / step_size(task.values))
        found = {s: split_windows(self.values, settings.window, s) for s in recipe.scales}
        self.parts = {scale: parts for scale, parts in found.items() if parts is not None}
        self.generator, self.discriminator = recipe.generator, Discriminator(settings.width)
        # Through the softplus, every weight starts at 1.
        self.raw_weights = nn.Parameter(torch.full((recipe.terms + 1,), np.log(np.expm1(1))))

    def run(self, checkpoint: Checkpoint | None = None) -> list[History]:
        """Train the recipe's generator. With too little data, it stays the plain first guess."""
        settings = self.settings
        if checkpoint is not None and checkpoint.progress["stage"] > settings.phases + 1:
            raise InputError(f"{checkpoint.path} is past phase {settings.phases}. Give another.")
        steps = self._default_steps() if settings.steps is None else settings.steps
        if not (self.parts and steps):
            return []
        with on_best_device(self):
            first = steps // 3 if self.recipe.has_truth else 0
            if self.recipe.has_truth:
                self._test_transfer(first, checkpoint)
            phases = range(1, settings.phases + 1)
            curves = [self._phase(n, steps - first, list(self.parts), checkpoint) for n in phases]
        curves[0].steps = [first + step for step in curves[0].steps]
        return curves

    def _test_transfer(self, steps: int, checkpoint: Checkpoint | None) -> None:
        """Learn on the coarser copies first, and see how much of that holds on the finest.

        No more than that can be expected to hold one scale further down.
        """
        finest, *coarser = self.parts
        share = 1.0
        if coarser and steps:
            self._phase(0, steps, coarser, checkpoint)
            with torch.no_grad():
                self.eval()
                windows = self.values[self.parts[finest][0].spread(4 * _CHECKED_WINDOWS)]
                share = self._on(windows, finest).best_share
        self.generator.trust.fill_(_MOST_TRUST * min(max(share, 0), 1))

    def _phase(
        self, phase: int, steps: int, scales: list[int], checkpoint: Checkpoint | None
    ) -> History:
        settings = self.settings
        share = 1 if phase <= 1 else settings.later_share
        own = adam([*self.generator.parameters(), self.raw_weights], settings.learning_rate * share)
        objectives = [Objective("generator", partial(self._loss, phase, scales), own)]
        if phase == 2:
            judge = adam(self.discriminator.parameters(), settings.learning_rate)
            objectives.insert(0, Objective("discriminator", self._discriminator_loss, judge))
        steps = max(1, round(steps * share))
        # The paper's phase 2 has no score to choose by: its features change as it goes.
        scored = phase != 2 or self.recipe.has_truth
        return train(
            self,
            objectives,
            steps,
            partial(self._validate, phase, scales) if scored else None,
            checks=int(np.clip(steps // 100, 2, 100)),
            description=f"Training gat, phase {max(phase, 1)} of {settings.phases}",
            checkpoint=checkpoint,
            stage=phase + 1,
            chosen=self.generator,
        )

    def _default_steps(self) -> int:
        known = int(np.count_nonzero(~np.isnan(self.values)))
        if self.settings.recipe == "paper":  # 120 passes over the data
            return 120 * known // (self.settings.window * self.settings.batch)
        return min(known // 12, _MOST_STEPS)

    def _random_batch(self, scales: list[int]) -> BatchResult:
        scale = scales[torch.randint(len(scales), (), device="cpu")]
        training = self.parts[scale][0]
        cuts = ragged(self.settings.batch, training.length // scale).repeat(scale, 1)
        return self._on(self.values[training.draw(self.settings.batch)] + cuts, scale)

    def _on(self, windows: Array, scale: int) -> BatchResult:
        """Short windows are padded, as a short series will be."""
        padded = cut(self.recipe.varied(windows), 0, self.settings.window * scale)
        return self.recipe.evaluate(padded, scale, self.factor)

    def _loss(self, phase: int, scales: list[int]) -> Tensor:
        evaluate = self._random_batch(scales)
        terms = torch.stack(
            [*evaluate.losses, *([self._adversarial(evaluate)] if phase > 1 else [])]
        )
        if not self.settings.learned_weights:
            return terms.sum()
        # Simply minimised, the weights would shrink to zero; the logarithm holds them up.
        weights = functional.softplus(self.raw_weights[: len(terms)])
        return (weights * terms - 0.01 * weights.log()).sum()

    def _adversarial(self, evaluate: BatchResult) -> Tensor:
        if self.settings.feature_matching:
            real, made = map(self.discriminator.features, (evaluate.real, evaluate.made))
            loss = (real.detach() - made).square().sum(-1).mean()
        else:
            loss = -functional.logsigmoid(self.discriminator(evaluate.made)).mean()
        return self.recipe.adversarial_weight * loss

    def _discriminator_loss(self) -> Tensor:
        with torch.no_grad():
            evaluate = self._random_batch(list(self.parts))
        real, made = map(self.discriminator, (evaluate.real, evaluate.made))
        return -(functional.logsigmoid(real) + functional.logsigmoid(-made)).mean()

    def _validate(self, phase: int, scales: list[int]) -> float:
        total = 0.0
        for scale in scales:
            held_out = self.parts[scale][1]
            evaluate = self._on(self.values[held_out.spread(_CHECKED_WINDOWS)], scale)
            total += float(sum(evaluate.losses))
            if phase > 1 and not self.recipe.has_truth:
                total += float(self._adversarial(evaluate))
        return total
