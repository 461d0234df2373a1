"""What the generator learns from, given only coarse data."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..classical import Linear, Spline
from ..learning.windows import window_scale
from ..task import Array, Task
from .networks import Generator


@dataclass(frozen=True)
class Attempt:
    losses: dict[str, Tensor]
    real: Tensor  # windows for the discriminator
    made: Tensor


class Recipe:
    """The paper's: correct linear interpolation, and judge the result by the input alone."""

    terms: tuple[str, ...] = ("mse", "smoothness", "gradient")
    learns_weights = True
    matching_weight = 1.0

    def __init__(self, generator: Generator, instant: bool) -> None:
        self.generator, self.instant = generator, instant

    def scales(self, factor: int) -> list[int]:
        """How many values of the data make one of a training window."""
        return [1]

    def first_guess(self, task: Task) -> Array:
        return Linear()(task)

    def shaped(self, correction: Tensor) -> Tensor:
        return correction

    def generate(self, windows: Array, factor: int) -> tuple[Tensor, Tensor, Array]:
        """The first guess and the correction, in units of half of each window's range."""
        centre, half = window_scale(windows)
        scaled = (windows - centre) / np.where(half > 0, half, 1)
        task = Task(scaled, factor, 1.0, range(scaled.shape[1]), instant=self.instant)
        guess = self.first_guess(task)
        coarse, guess32 = (torch.tensor(array, dtype=torch.float32) for array in (scaled, guess))
        return guess32, self.shaped(self.generator(coarse, guess32)), half

    def upsample(self, windows: Array, factor: int) -> Array:
        with torch.no_grad():
            _, correction, half = self.generate(windows, factor)
        task = Task(windows, factor, 1.0, range(windows.shape[1]), instant=self.instant)
        return self.first_guess(task) + correction.numpy() * half[..., None]

    def attempt(self, windows: Array, scale: int, factor: int) -> Attempt:
        guess, correction, half = self.generate(windows, factor)
        made = guess + correction
        real = _tensor((windows - window_scale(windows)[0]) / half)
        again = made[..., 0] if self.instant else made.mean(-1)
        losses = {
            "mse": functional.mse_loss(again, real),
            "smoothness": made.flatten(1).diff(n=2).square().mean(),
            "gradient": functional.mse_loss(again.diff(), real.diff()),
        }
        return Attempt(losses, real, made.flatten(1))


class Restore(Recipe):
    """Correct the spline, and learn that by restoring the data from a still coarser copy."""

    terms = ("restoration",)
    learns_weights = False
    matching_weight = 0.05

    def scales(self, factor: int) -> list[int]:
        return SCALES

    def first_guess(self, task: Task) -> Array:
        return Spline()(task)

    def shaped(self, correction: Tensor) -> Tensor:
        """Without what the contract would take away again."""
        return correction - (correction[..., :1] if self.instant else correction.mean(-1, True))

    def attempt(self, windows: Array, scale: int, factor: int) -> Attempt:
        parts = windows.reshape(len(windows), -1, scale)
        coarser = parts[..., 0] if self.instant else parts.mean(-1)
        guess, correction, half = self.generate(coarser, scale)
        made = (guess + correction).flatten(1)
        # Errors count in the data's own units, as they do for the user.
        errors = made * _tensor(half) - _tensor(windows - window_scale(coarser)[0])
        centre, own_half = window_scale(windows)
        real = _tensor((windows - centre) / own_half)
        return Attempt(
            {"restoration": errors.square().mean()}, real, real + errors / _tensor(own_half)
        )


SCALES = [2, 3, 4]
RECIPES = {"paper": Recipe, "restore": Restore}


def _tensor(array: Array) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)
