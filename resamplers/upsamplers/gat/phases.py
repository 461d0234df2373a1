"""The three phases of training: the generator alone, with the discriminator, and against it."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.errors import InputError
from ...core.task import Array, Task, cut
from ...learning.checkpoint import Checkpoint
from ...learning.training import History, Objective, adam, on_best_device, train
from ...learning.windows import end_to_end, hidden_ends, split_windows, step_size
from .likeness import like_coarser_copy
from .losses import feature_matching
from .networks import Discriminator
from .recipes import BatchResult, Recipe
from .settings import GatSettings

_CHECKED_WINDOWS = 128
# A wrong correction costs with the square of this, and a right one gains in proportion.
_MOST_TRUST = 0.5
_MOST_STEPS = 900
_PAPERS_EPOCHS = 120


class Trainer(nn.Module):
    """All that is trained: the generator, the discriminator, and the weights of the losses."""

    def __init__(self, recipe: Recipe, task: Task, settings: GatSettings) -> None:
        super().__init__()
        self.recipe, self.factor, self.settings = recipe, task.factor, settings
        self.values = end_to_end(task.values / step_size(task.values))
        found = {s: split_windows(self.values, settings.window, s) for s in recipe.scales}
        self.parts = {scale: parts for scale, parts in found.items() if parts is not None}
        self.generator, self.discriminator = recipe.generator, Discriminator(settings)
        # Through the softplus, every weight starts at 1.
        self.raw_weights = nn.Parameter(torch.full((recipe.terms + 1,), np.log(np.expm1(1))))
        self._latest: BatchResult | None = None  # the generator's batch of this step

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
            curves: list[History] = []
            for phase in range(1, settings.phases + 1):
                bar = self._start_score(phase, curves)
                curves.append(self._phase(phase, steps - first, list(self.parts), checkpoint, bar))
            if settings.guarded and not self.recipe.has_truth:
                self.generator.trust.fill_(self._share_that_restores(self.factor))
        curves[0].steps = [first + step for step in curves[0].steps]
        return curves

    def _test_transfer(self, steps: int, checkpoint: Checkpoint | None) -> None:
        """Learn on the coarser copies first, and see how much of that holds on the finest.

        No more than that can be expected to hold one scale further down. A share that has
        shrunk is taken to shrink as much again.
        """
        finest, *coarser = self.parts
        share = 1.0
        if coarser and steps:
            self._phase(0, steps, coarser, checkpoint)
            share = self._share_that_restores(finest)
        likeness = 1.0 if self.recipe.instant else like_coarser_copy(self.values)
        self.generator.trust.fill_(_MOST_TRUST * likeness * share**2)

    @torch.no_grad()
    def _share_that_restores(self, scale: int) -> float:
        """The share of the correction, 0 to 1, that best restores the data from a coarser copy."""
        parts = split_windows(self.values, self.settings.window, scale)
        if parts is None:
            return 0.0
        self.eval()
        windows = self._padded(self.values[parts[0].spread(4 * _CHECKED_WINDOWS)], scale)
        return min(max(self.recipe.restoring(windows, scale).best_share, 0.0), 1.0)

    def _phase(
        self,
        phase: int,
        steps: int,
        scales: list[int],
        checkpoint: Checkpoint | None,
        start_score: float | None = None,
    ) -> History:
        settings = self.settings
        share = 1 if phase <= 1 else settings.later_share
        own = adam([*self.generator.parameters(), self.raw_weights], settings.learning_rate * share)
        objectives = [Objective("generator", partial(self._loss, phase, scales), own)]
        if phase == 2:
            judge = adam(self.discriminator.parameters(), settings.learning_rate)
            objectives.append(Objective("discriminator", self._discriminator_loss, judge))
        steps = max(1, round(steps * share))
        steps_per_check = 100 if self.recipe.has_truth else 10  # the paper checks every epoch
        return train(
            self,
            objectives,
            steps,
            partial(self._validate, phase, scales),
            checks=int(np.clip(steps // steps_per_check, 2, 100)),
            description=f"Training gat, phase {max(phase, 1)} of {settings.phases}",
            checkpoint=checkpoint,
            stage=phase + 1,
            chosen=self.generator,
            start_score=start_score,
        )

    def _start_score(self, phase: int, earlier: list[History]) -> float | None:
        """The validation loss that a phase has to beat; None for that of its first weights."""
        if self.recipe.has_truth or phase == 1:
            return None
        if phase == 2:  # an untrained discriminator sees no difference, so the start would win
            return math.inf
        if not self.settings.early_stop:
            return None
        return min(earlier[-1].curves.get("validation", [math.inf]))

    def _default_steps(self) -> int:
        known = int(np.count_nonzero(~np.isnan(self.values)))
        if self.settings.recipe == "paper":
            return _PAPERS_EPOCHS * known // (self.settings.window * self.settings.batch)
        return min(known // 12, _MOST_STEPS)

    def _random_batch(self, scales: list[int]) -> BatchResult:
        scale = scales[torch.randint(len(scales), (), device="cpu")]
        training = self.parts[scale][0]
        hidden = hidden_ends(self.settings.batch, training.length // scale).repeat(scale, 1)
        windows = self.values[training.draw(self.settings.batch)]
        return self._evaluate(np.where(hidden, np.nan, windows), scale)

    def _evaluate(self, windows: Array, scale: int) -> BatchResult:
        return self.recipe.evaluate(self._padded(windows, scale), scale, self.factor)

    def _padded(self, windows: Array, scale: int) -> Array:
        """Short windows are padded, as a short series will be."""
        return cut(self.recipe.varied(windows), 0, self.settings.window * scale)

    def _loss(self, phase: int, scales: list[int]) -> Tensor:
        self._latest = batch = self._random_batch(scales)
        terms = torch.stack([*batch.losses, *([self._adversarial(batch)] if phase > 1 else [])])
        if not self.settings.learned_weights:
            return terms.sum()
        # Simply minimised, the weights would shrink to zero; the logarithm holds them up.
        weights = functional.softplus(self.raw_weights[: len(terms)])
        return (weights * terms - weights.log()).sum()

    def _adversarial(self, batch: BatchResult) -> Tensor:
        self.discriminator.requires_grad_(False).eval()
        if self.settings.feature_matching:
            loss = feature_matching(*map(self.discriminator.features, (batch.real, batch.made)))
        else:
            loss = -functional.logsigmoid(self.discriminator(batch.made)).mean()
        return self.recipe.adversarial_weight * loss

    def _discriminator_loss(self) -> Tensor:
        """Equation 4, on the batch that the generator has just made."""
        batch = self._latest
        assert batch is not None
        self.discriminator.requires_grad_(True).train()
        fakes = [each.detach() for each in (batch.made, batch.first_guess) if each is not None]
        real, made = map(self.discriminator, (batch.real, torch.cat(fakes)))
        return -functional.logsigmoid(real).mean() - functional.logsigmoid(-made).mean()

    def _validate(self, phase: int, scales: list[int]) -> float:
        total = 0.0
        for scale in scales:
            held_out = self.parts[scale][1]
            batch = self._evaluate(self.values[held_out.spread(_CHECKED_WINDOWS)], scale)
            total += float(sum(batch.losses))
            if phase > 1 and not self.recipe.has_truth:
                total += float(self._adversarial(batch))
        return total
