"""`auto` and `realistic`: small pretrained networks that correct the spline. No torch needed."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.blocks import refine_all
from ...core.contract import Rules
from ...core.errors import InputError
from ...core.model import Model, TrainingData
from ...core.model_file import SavedModel
from ...core.noise import Noise
from ...core.scores import ramp_distance
from ...core.task import Array, Task
from . import days, network
from .calibration import Calibration, calibrate, measured_part
from .features import Features, baseline, describe
from .guidance import PROPOSALS, propose, weigh
from .network import BINS, LATENT, SHAPES, Weights, bins, guess, mood, polynomials, texture

__all__ = [
    "BINS",
    "LATENT",
    "PROPOSALS",
    "SHAPES",
    "WEIGHTS_PATH",
    "Auto",
    "Realistic",
    "baseline",
    "bins",
    "describe",
    "guess",
    "mood",
    "polynomials",
    "propose",
    "texture",
    "weigh",
]

WEIGHTS_PATH = Path(__file__).with_name("weights.safetensors")
_ROUGHNESSES = 2.0 ** (np.arange(-16, 11) / 6)


@cache
def shipped_weights() -> Weights:
    return SavedModel.read(WEIGHTS_PATH).tensors


def _shapes(weights: Weights) -> dict[str, tuple[int, ...]]:
    return {name: tensor.shape for name, tensor in weights.items()}


class Auto(Model):
    """The best guess: the lowest error, for control."""

    name = "auto"
    takes_guides = True

    def __init__(
        self, weights: Weights | None = None, calibration: Calibration | None = None
    ) -> None:
        if weights is not None and _shapes(weights) != _shapes(shipped_weights()):
            raise ValueError("its tensors do not fit the networks")
        self.weights = shipped_weights() if weights is None else weights
        self.calibration = calibration

    def history(self, step_s: float) -> int:
        return days.history(step_s)

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        if self.calibration is not None:
            self.calibration.conversion.check(self.name, step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        return self.best_guess(task, describe(task))[0]

    def best_guess(self, task: Task, features: Features) -> tuple[Array, Array | float]:
        """The fine values, and the share of the usual uncertainty that guides leave."""
        base = baseline(task)
        run = partial(network.guess, self.weights, instant=task.instant)
        coefficients = network.in_chunks(run, features.columns)
        shape = coefficients.T @ network.polynomials(task.factor, task.instant)
        fine = base + shape.reshape(base.shape) * features.scale[..., None]
        if self.calibration is not None:
            fine += self.calibration.correction(task, features.change)
        if task.guides is None:
            return fine, 1.0
        proposals = propose(task, base, features.change)
        trust, shares = weigh(self.weights, proposals.columns)
        trust = (trust.reshape(features.scale.shape) * (proposals.usable & proposals.proven))[
            ..., None
        ]
        guided = base + (shares.reshape(-1, *trust.shape) * proposals.details).sum(0)
        return fine + trust * (guided - fine), np.sqrt(1 - trust**2)

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        if options:
            raise InputError(f"{cls.name!r} takes no option {next(iter(options))!r}. Leave it out.")
        if training_data.fine is None:
            raise InputError(
                f"{cls.name!r} needs no training. To calibrate it, give a sample of measured fine "
                "values as `fine`; two weeks are enough."
            )
        return cls(calibration=calibrate(*measured_part(training_data), Auto()))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        if self.calibration is None:
            return {}, dict(self.weights)
        # The weights are saved too: a calibration means nothing on those of another release.
        own = {"calibration": self.calibration.coefficients}
        return self.calibration.settings(), {**self.weights, **own}

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        own = tensors.pop("calibration", None)
        return cls(tensors, Calibration.restore(settings, own) if settings else None)


class Realistic(Auto):
    """One draw with true-to-life peaks and ramps, for grid studies."""

    name = "realistic"
    draws = True

    def __call__(self, task: Task) -> Array:
        features = describe(task)
        fine, left = self.best_guess(task, features)
        # Each interval also sees the noise of the one before, so that draws join without a seam.
        salt = task.noise.fingerprint(task.around(3, 0))
        noise = task.noise.normal(
            task.first + task.wanted.start - 1, len(task.wanted) + 1, LATENT + BINS, salt
        )
        latent = np.concatenate([noise[:, :-1, :LATENT], noise[:, 1:, :LATENT]], axis=-1)
        white = noise[:, 1:, LATENT:].reshape(-1, BINS)
        to_parts = network.bins(task.factor, task.instant)

        def parts(columns: Array, *noises: Array) -> Array:
            moods = network.mood(self.weights, columns)
            return to_parts.T @ network.texture(self.weights, moods, *noises)

        inputs = features.columns, latent.reshape(-1, 2 * LATENT).T, white.T
        shape = network.in_chunks(parts, *inputs).T.reshape(fine.shape)
        roughness = 1.0 if self.calibration is None else self.calibration.roughness
        return fine + shape * (features.scale[..., None] * left * roughness)

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        """Also pick the roughness that gives the sample's ramps."""
        calibration = super().fit(training_data, **options).calibration
        assert calibration is not None
        task, fine = measured_part(training_data)
        series = range(len(fine))
        task = replace(task, noise=Noise.keyed([training_data.seed] * len(fine), series, series))
        rules = Rules.unbounded("instant" if task.instant else "mean", len(fine))
        size = np.nanstd(fine, axis=(1, 2), keepdims=True) + 1e-150

        def distance(model: Self) -> float:
            return ramp_distance(
                (refine_all(model, task, rules) / size).ravel(), (fine / size).ravel()
            )

        candidates = (replace(calibration, roughness=float(r)) for r in _ROUGHNESSES)
        return min((cls(calibration=candidate) for candidate in candidates), key=distance)
