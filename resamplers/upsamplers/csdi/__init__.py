"""`csdi`: a conditional diffusion model that learns from fine data, and gives one draw."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ...core.errors import InputError
from ...core.model import Model, TrainingData
from ...core.task import Array, Task, cut
from ...learning.settings import AttentionSettings, count
from ...learning.training import (
    Objective,
    adam,
    as_tensor,
    check_arrays,
    from_arrays,
    on_best_device,
    seeded,
    to_arrays,
    train,
)
from ...learning.windows import end_to_end, over_windows, ragged, split_windows, window_scale
from ...timeseries.conversion import Conversion
from ..classical import Spline
from .network import NOISE_STEPS, Diffusion


@dataclass(frozen=True)
class CsdiSettings(AttentionSettings):
    method = "csdi"

    steps: int = 1000
    window: int = 8
    visits: int = count(12, most=NOISE_STEPS)  # of the noise steps, when drawing


class Csdi(Model):
    name = "csdi"
    needs_fine = True
    draws = True

    def __init__(
        self, settings: CsdiSettings, conversion: Conversion, size: float, seed: int = 0
    ) -> None:
        """`size` is that of the usual detail, against the coarse changes beside it."""
        self.settings, self.conversion, self.size = settings, conversion, size
        with seeded(seed):
            self.network = Diffusion(settings.width, settings.heads, settings.layers).eval()

    def history(self, step_s: float) -> int:
        return self.settings.window + 2

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.conversion.check(self.name, step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        def noise(start: int, stop: int) -> Array:
            salt = task.noise.fingerprint(cut(task.values, start - 2, stop))
            return task.noise.normal(task.first + start, stop - start, task.factor, salt)

        return over_windows(task, self.settings.window, self._draw, noise)

    @torch.no_grad()
    def _draw(self, windows: Array, noise: Array) -> Array:
        guess, unit, conditions = _describe(windows, self.conversion)
        start = as_tensor(noise.swapaxes(1, 2)).flatten(1)
        detail = self.network.sample(start, conditions, self.settings.visits).numpy()
        return guess + detail.reshape(guess.shape) * unit * self.size

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        settings = CsdiSettings.from_options(options)
        if training_data.fine is None:
            raise InputError("'csdi' learns from measured fine values. Give some as `fine`.")
        task = training_data.task
        conversion = Conversion(task.step_s, task.factor, task.instant)
        fine = end_to_end(training_data.fine)
        measured = ~np.isnan(fine).any(axis=-1)
        values = np.where(measured, end_to_end(task.values), np.nan)
        if (parts := split_windows(values, settings.window)) is None:
            raise InputError(
                "`fine` is too short, too flat or too full of gaps for 'csdi' to learn from. "
                "Give a few days of it, or use 'realistic', which needs none."
            )
        training, held_out = parts

        def examples(positions: Array, cuts: Array | float = 0) -> tuple[Array, Tensor]:
            windows, truth = (
                cut(a, 0, settings.window) for a in (values[positions] + cuts, fine[positions])
            )
            guess, unit, conditions = _describe(windows, conversion)
            detail = (truth - guess) / np.where(unit > 0, unit, np.nan)
            return detail.reshape(len(windows), -1), conditions

        def loss(detail: Array, conditions: Tensor) -> Tensor:
            scaled = np.nan_to_num(detail / model.size).clip(-12, 12)
            return model.network.loss(as_tensor(scaled), conditions, as_tensor(~np.isnan(detail)))

        def random_loss() -> Tensor:
            cuts = ragged(settings.batch, training.length)
            return loss(*examples(training.draw(settings.batch), cuts))

        def validate() -> float:
            with seeded(0):  # the same noise at every check
                return float(loss(*examples(held_out.spread(512))))

        size = 1.5 * float(np.nanmean(np.abs(examples(training.spread(2048))[0]))) + 1e-9
        model = cls(settings, conversion, size, training_data.seed)
        with seeded(training_data.seed), torch.enable_grad(), on_best_device(model.network):
            optimiser = adam(model.network.parameters(), settings.learning_rate)
            objective = Objective("denoising", random_loss, optimiser, clip_norm=1)
            train(model.network, [objective], settings.steps, validate, description="Training csdi")
        return model

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"settings": asdict(self.settings), "purpose": asdict(self.conversion)}
        return settings | {"size": self.size}, to_arrays(self.network)

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        own = CsdiSettings(**settings["settings"])
        check_arrays(lambda: Diffusion(own.width, own.heads, own.layers), tensors)
        model = cls(own, Conversion(**settings["purpose"]), float(settings["size"]))
        from_arrays(model.network, tensors)
        return model


def _describe(windows: Array, conversion: Conversion) -> tuple[Array, Array, Tensor]:
    """The spline, the size of the changes beside each interval, and the network's conditions."""
    factor = conversion.factor or 1
    guess = Spline()(
        Task(windows, factor, 1.0, range(windows.shape[1]), instant=conversion.instant)
    )
    centre, half = (each[..., None] for each in window_scale(windows))
    steps = np.pad(np.nan_to_num(np.diff(windows)), [(0, 0), (1, 1)])[..., None]
    before, after, level = steps[:, :-1], steps[:, 1:], windows[..., None]
    unit = (np.abs(before) + np.abs(after)) / 2 + 0.2 * half
    with np.errstate(invalid="ignore"):
        conditions = [
            (level - centre) / half,
            (guess - level) / unit,
            before / unit,
            after / unit,
            unit / half,
            np.linspace(-1, 1, factor),
            ~np.isnan(level),
        ]
    stacked = np.nan_to_num(np.stack(np.broadcast_arrays(*conditions), -1))
    return guess, unit, as_tensor(stacked).flatten(1, 2)
