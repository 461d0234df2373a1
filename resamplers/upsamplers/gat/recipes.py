"""What the generator learns from, given only coarse data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.task import Array, Task
from ...learning.training import as_tensor
from ...learning.windows import window_scale
from ..classical import Linear, Spline
from .likeness import unlike_cycle, unlike_noise
from .losses import OF_MEANS, READINGS, input_losses, mean_square
from .networks import Generator
from .settings import GatSettings


@dataclass(frozen=True)
class BatchResult:
    """The generator's losses on a batch, and the windows that the discriminator tells apart."""

    losses: list[Tensor]
    real: Tensor
    made: Tensor
    first_guess: Tensor | None = None  # shown to the discriminator as made up too
    best_share: float = 1.0  # of the correction, by least squares against the truth


class Recipe:
    """A generator that corrects a first guess. Windows are (batch, length), with NaN in gaps."""

    terms: ClassVar[int]  # losses, beside the discriminator's
    scales: ClassVar[tuple[int, ...]]  # how many values of the data make one of a training window
    adversarial_weight: ClassVar[float]
    has_truth: ClassVar[bool]

    def __init__(self, settings: GatSettings, instant: bool) -> None:
        self.settings, self.instant = settings, instant
        self.generator = Generator(settings).eval()

    def upsample(self, windows: Array, factor: int) -> Array:
        """(batch, length, factor), in the unit of the windows."""
        with torch.no_grad():
            guess, correction, half = self._generate(windows, factor)
        share = half * self._confidence(windows)
        return guess + (self.generator.trust * correction).numpy() * share[..., None]

    def evaluate(self, windows: Array, scale: int, factor: int) -> BatchResult:
        """The losses on windows of the data that are `scale` times as long as the generator's."""
        raise NotImplementedError

    def restoring(self, windows: Array, scale: int) -> BatchResult:
        """How well the windows come back from copies of them that are `scale` times coarser."""
        parts = windows.reshape(len(windows), -1, scale)
        coarser = parts[..., 0] if self.instant else parts.mean(-1)
        guess, correction, half = self._generate(coarser, scale)
        # Errors count in the data's own units, as they do for the user.
        missed = guess - parts
        if self.instant:  # nothing is asked for past the last sample
            missed[np.isnan(np.diff(coarser, append=np.nan))] = np.nan
        known = as_tensor(~np.isnan(missed)).flatten(1)
        before = as_tensor(np.nan_to_num(missed)).flatten(1)
        change = (correction * as_tensor(half[..., None])).flatten(1) * known
        errors = before + change
        share = -(before * change).sum() / (change.square().sum() + 1e-30)
        unit = window_scale(windows)[1]
        real = as_tensor(np.nan_to_num(_in_own_range(windows)))
        made = real + errors / as_tensor(np.where(unit > 0, unit, 1))
        return BatchResult([mean_square(errors, known)], real, made, best_share=share.item())

    def varied(self, windows: Array) -> Array:
        """The windows as training sees them."""
        return windows

    def _first_guess(self, task: Task) -> Array:
        raise NotImplementedError

    def _shaped(self, correction: Tensor, windows: Array, guess: Array) -> Tensor:
        """The correction as it is applied. All three are scaled so that windows span -1 to 1."""
        raise NotImplementedError

    def _confidence(self, windows: Array) -> Array | float:
        """The share (batch, 1) of the correction that each window of the data itself gets."""
        return 1.0

    def _generate(self, windows: Array, factor: int) -> tuple[Array, Tensor, Array]:
        """The first guess, and its correction in units of half of each window's range."""
        centre, half = window_scale(windows)
        task = Task(windows, factor, 1.0, range(windows.shape[1]), instant=self.instant)
        guess, unit = self._first_guess(task), np.where(half > 0, half, 1)
        scaled = (windows - centre) / unit, (guess - centre[..., None]) / unit[..., None]
        return guess, self._shaped(self.generator(*map(as_tensor, scaled)), *scaled), half


class Paper(Recipe):
    """Correct linear interpolation, and judge the result by the input alone."""

    terms = 3
    scales = (1,)
    adversarial_weight = 1.0
    has_truth = False

    def evaluate(self, windows: Array, scale: int, factor: int) -> BatchResult:
        scaled = _in_own_range(windows)
        guess, correction, _ = self._generate(scaled, factor)
        known = as_tensor(self._known(scaled, factor))
        real, start = (as_tensor(np.nan_to_num(each)) for each in (scaled, guess))
        made = start + correction
        reading = READINGS[self.settings.reading] if self.instant else OF_MEANS
        losses = input_losses(made, real, known, reading)
        if self.settings.judged_at == "fine":
            made, start = ((each * known).flatten(1) for each in (made, start))
        else:
            whole = self._between_steps(known) > 0.999
            made, start = (self._between_steps(each) * whole for each in (made, start))
            real = real[:, :-1] * whole
        return BatchResult(losses, real, made, start)

    def _between_steps(self, fine: Tensor) -> Tensor:
        """(batch, length - 1): what a coarse clock that is late by some fine steps would record.

        Then neither the length nor the step gives the output away, but only what it looks like.
        """
        count, length, factor = fine.shape
        delays = 1 + torch.arange(count) % (factor - 1)
        places = delays[:, None] + torch.arange((length - 1) * factor)
        late = fine.flatten(1).gather(1, places).unflatten(1, (-1, factor))
        return late[..., 0] if self.instant else late.mean(-1)

    def _known(self, windows: Array, factor: int) -> Array:
        """(batch, length, factor): the fine values outside gaps, and up to the last sample."""
        known = np.repeat(~np.isnan(windows)[..., None], factor, axis=2)
        if self.instant:
            known[..., 1:] &= ~np.isnan(np.diff(windows, append=np.nan))[..., None]
        return known

    def _first_guess(self, task: Task) -> Array:
        return Linear()(task)

    def _shaped(self, correction: Tensor, windows: Array, guess: Array) -> Tensor:
        """As in the authors' code, a free output keeps the samples and stays in their range."""
        if not (self.instant and self.generator.free):
            return correction
        start = as_tensor(np.nan_to_num(guess))
        within = (start + correction).clamp(-1, 1) - start
        between = as_tensor(self._known(windows, guess.shape[2])[..., 1:])
        return functional.pad(within[..., 1:] * between, (1, 0))


class Restore(Recipe):
    """Correct the spline, and learn that by restoring the data from a still coarser copy."""

    terms = 1
    scales = (2, 3, 4)
    adversarial_weight = 0.05
    has_truth = True

    def evaluate(self, windows: Array, scale: int, factor: int) -> BatchResult:
        return self.restoring(windows, scale)

    def varied(self, windows: Array) -> Array:
        """Some backwards and some upside down: a schedule learnt by heart does not transfer."""
        number = np.arange(len(windows))[:, None]
        return np.where(number % 2, windows[:, ::-1], windows) * np.where(number // 2 % 2, -1, 1)

    def _first_guess(self, task: Task) -> Array:
        spline = Spline()(task)
        if not self.instant:
            return spline
        # Through noisy samples a spline rings, and straight lines do better.
        return spline + _roughness(task.values) * (Linear()(task) - spline)

    def _shaped(self, correction: Tensor, windows: Array, guess: Array) -> Tensor:
        """Without what the contract would take away again, and faded where the data is smooth.

        A coarser copy is always rougher, so its lessons do not hold where the spline is right.
        """
        correction = correction * as_tensor(_roughness(windows))
        return correction - (correction[..., :1] if self.instant else correction.mean(-1, True))

    def _confidence(self, windows: Array) -> Array | float:
        if self.instant:  # samples are noisy at any step, so noise is no warning in them
            return unlike_cycle(_in_own_range(windows)) if self.settings.fade_in_cycles else 1.0
        return unlike_noise(_in_own_range(windows)) if self.settings.fade_in_noise else 1.0


RECIPES = {"paper": Paper, "restore": Restore}


def _in_own_range(windows: Array) -> Array:
    centre, half = window_scale(windows)
    return (windows - centre) / np.where(half > 0, half, 1)


def _roughness(windows: Array) -> Array:
    """(windows, length, 1): from third differences, 0 where smooth and 1 where rough or unknown."""
    steps = np.diff(np.pad(windows, [(0, 0), (2, 2)], constant_values=np.nan))
    third, first = np.abs(np.diff(steps, 2)), np.abs(steps[:, 1:-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.fmax(third[:, 1:], third[:, :-1]) / np.fmax(first[:, 1:], first[:, :-1])
    return np.fmin(ratio / 2, 1)[..., None]
