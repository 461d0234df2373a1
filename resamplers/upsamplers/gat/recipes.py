"""What the generator learns from, given only coarse data."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...core.task import Array, Task
from ...learning.training import as_tensor
from ...learning.windows import window_scale
from ..classical import Linear, Spline
from .networks import Generator


@dataclass(frozen=True)
class BatchResult:
    losses: list[Tensor]
    real: Tensor  # windows for the discriminator
    made: Tensor
    best_share: float = 1.0  # of the correction, by least squares against the truth


class Recipe:
    """The paper's: correct linear interpolation, and judge the result by the input alone."""

    terms = 3
    scales: tuple[int, ...] = (1,)  # how many values of the data make one of a training window
    adversarial_weight = 1.0
    has_truth = False

    def __init__(self, generator: Generator, instant: bool) -> None:
        self.generator, self.instant = generator, instant

    def upsample(self, windows: Array, factor: int) -> Array:
        with torch.no_grad():
            guess, correction, half = self._generate(windows, factor)
        return guess + (self.generator.trust * correction).numpy() * half[..., None]

    def evaluate(self, windows: Array, scale: int, factor: int) -> BatchResult:
        centre, half = window_scale(windows)
        real = (windows - centre) / np.where(half > 0, half, 1)
        guess, correction, _ = self._generate(real, factor)
        made = as_tensor(np.nan_to_num(guess)) + correction
        again = made[..., 0] if self.instant else made.mean(-1)
        errors, known = again - as_tensor(np.nan_to_num(real)), as_tensor(~np.isnan(real))
        whole = known.repeat_interleave(factor, 1)
        losses = [
            _mean_square(errors, known),
            _mean_square(made.flatten(1).diff(n=2), whole[:, 2:] * whole[:, :-2]),  # smoothness
            _mean_square(errors.diff(), known[:, 1:] * known[:, :-1]),  # gradient
        ]
        return BatchResult(losses, as_tensor(np.nan_to_num(real)), made.flatten(1) * whole)

    def varied(self, windows: Array) -> Array:
        return windows

    def _first_guess(self, task: Task) -> Array:
        return Linear()(task)

    def _shaped(self, correction: Tensor, windows: Array) -> Tensor:
        return correction

    def _generate(self, windows: Array, factor: int) -> tuple[Array, Tensor, Array]:
        """The first guess, and its correction in units of half of each window's range."""
        centre, half = window_scale(windows)
        task = Task(windows, factor, 1.0, range(windows.shape[1]), instant=self.instant)
        guess, unit = self._first_guess(task), np.where(half > 0, half, 1)
        scaled = (windows - centre) / unit, (guess - centre[..., None]) / unit[..., None]
        return guess, self._shaped(self.generator(*map(as_tensor, scaled)), windows), half


class Restore(Recipe):
    """Correct the spline, and learn that by restoring the data from a still coarser copy."""

    terms = 1
    scales = (2, 3, 4)
    adversarial_weight = 0.05
    has_truth = True

    def evaluate(self, windows: Array, scale: int, factor: int) -> BatchResult:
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
        centre, unit = window_scale(windows)
        unit = np.where(unit > 0, unit, 1)
        real = as_tensor(np.nan_to_num((windows - centre) / unit))
        return BatchResult(
            [_mean_square(errors, known)], real, real + errors / as_tensor(unit), share.item()
        )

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

    def _shaped(self, correction: Tensor, windows: Array) -> Tensor:
        """Without what the contract would take away again, and faded where the data is smooth.

        A coarser copy is always rougher, so its lessons do not hold where the spline is right.
        """
        correction = correction * as_tensor(_roughness(windows))
        return correction - (correction[..., :1] if self.instant else correction.mean(-1, True))


RECIPES = {"paper": Recipe, "restore": Restore}


def _roughness(windows: Array) -> Array:
    """(windows, length, 1): from third differences, 0 where smooth and 1 where rough or unknown."""
    steps = np.diff(np.pad(windows, [(0, 0), (2, 2)], constant_values=np.nan))
    third, first = np.abs(np.diff(steps, 2)), np.abs(steps[:, 1:-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.fmax(third[:, 1:], third[:, :-1]) / np.fmax(first[:, 1:], first[:, :-1])
    return np.fmin(ratio / 2, 1)[..., None]


def _mean_square(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).square().sum() / known.sum()
