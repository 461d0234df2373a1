"""The two methods, wired from the networks, the limits, guides and a calibration."""

from dataclasses import dataclass, replace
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
from .daily_guides import follow_guide
from .drawing import LATENT, MOST_POINTS, draw_detail, noise_width, shapes_of, switched
from .features import Features, baseline, describe
from .guidance import propose, weigh
from .limits import Limits, find_limits, share_that_fits, widened, with_caution, within
from .network import Weights
from .sharing import with_common_noise

WEIGHTS_PATH = Path(__file__).with_name("weights.safetensors")
# On series that the network has not seen, its draws are this much too narrow (validation data).
_SPREAD = 1.1
_DRAWN_VALUES = 20_000  # at once, within the cache
_DRAW_WEIGHTS_IN_FORMAT_1 = 82_105
_ROUGHNESSES = 2.0 ** (np.arange(-16, 11) / 6)


@cache
def shipped_weights() -> Weights:
    return SavedModel.read(WEIGHTS_PATH).tensors


def _examples_last(values: Array) -> Array:
    """From (series, intervals, width) to (width, examples), as numpy is slow along a short axis."""
    return np.ascontiguousarray(np.moveaxis(values, -1, 0)).reshape(values.shape[-1], -1)


@dataclass(frozen=True)
class BestGuess:
    """Fine values are (series, wanted, factor)."""

    fine: Array
    unaided: Array  # without guides and calibration
    features: Features
    weights: Weights  # that go with the columns of those
    limits: Limits
    uncertainty: Array | float  # the share of the usual one that guides leave


class Auto(Model):
    """The best guess: the lowest error, for control."""

    name = "auto"
    takes_guides = True

    def __init__(
        self, weights: Weights | None = None, calibration: Calibration | None = None
    ) -> None:
        if weights is not None and not network.fit_together(weights, shipped_weights()):
            raise ValueError("its tensors do not fit the networks")
        self.weights = shipped_weights() if weights is None else weights
        self.calibration = calibration

    def history(self, step_s: float) -> int:
        return days.history(step_s)

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        if self.calibration is not None:
            self.calibration.conversion.check(self.name, step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        return self.best_guess(task).fine

    def best_guess(self, task: Task) -> BestGuess:
        limits = find_limits(task, self.weights)
        base, features = baseline(task), describe(task, limits)
        weights, columns = network.without_constants(self.weights, features.columns)
        features = replace(features, columns=columns)
        run = partial(network.guess, weights, instant=task.instant)
        coefficients = network.in_chunks(run, columns)
        scaled = coefficients * features.scale.ravel()
        fine = base + (scaled.T @ network.polynomials(task.factor, task.instant)).reshape(
            base.shape
        )
        unaided = within(fine, task.present, limits.of_guess, task.instant)
        if self.calibration is None and task.guides is None:
            return BestGuess(unaided, unaided, features, weights, limits, 1.0)

        fine, trust, hard = unaided, np.zeros(1), limits.hard
        if self.calibration is not None:
            fine = fine + self.calibration.correction(task, features.change)
            # Where its sample has passed the coarse extremes, they are no ratings.
            hard = hard * np.array(self.calibration.has_ratings)[:, None, None]
        if task.guides is not None:
            guided, trust = self._guided(task, base, features)
            fine = fine + trust * (guided - fine)
            if task.step_s > days.LONGEST_TRAINED_S:  # equal days are no sign of a rating
                hard = hard * (1 - trust[..., 0])
        # Fine data knows more than the coarse values do, so only a rating still holds.
        beyond = np.array([fine.max(-1), -fine.min(-1)]) - limits.of_guess
        limits = widened(replace(limits, hard=hard), (1 - hard) * np.fmax(beyond, 0))
        fine = within(fine, task.present, limits.of_guess, task.instant)
        return BestGuess(fine, unaided, features, weights, limits, np.sqrt(1 - trust**2))

    def _guided(self, task: Task, base: Array, features: Features) -> tuple[Array, Array]:
        """The fine values that the guides suggest, and the trust (series, wanted, 1) in them."""
        if task.step_s > days.LONGEST_TRAINED_S:
            return follow_guide(task, base)
        proposals = propose(task, base, features.change)
        trust, shares = weigh(self.weights, proposals.columns)
        trust = trust.reshape(features.scale.shape) * (proposals.usable & proposals.proven)
        guided = base + (shares.reshape(-1, *trust.shape, 1) * proposals.details).sum(0)
        return guided, trust[..., None]

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        if options:
            raise InputError(f"{cls.name!r} takes no option {next(iter(options))!r}. Leave it out.")
        if training_data.fine is None:
            raise InputError(
                f"{cls.name!r} needs no training. To calibrate it, give a sample of measured fine "
                "values as `fine`; two weeks are enough."
            )

        def uncalibrated(task: Task) -> tuple[Array, Array]:
            guess = Auto().best_guess(task)
            return guess.fine, guess.features.change

        return cls(calibration=calibrate(*measured_part(training_data), uncalibrated))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        if self.calibration is None:
            return {}, dict(self.weights)
        # The weights are saved too: a calibration corrects the errors of these very weights.
        own = {"calibration": self.calibration.coefficients}
        return self.calibration.settings(), {**self.weights, **own}

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        own = tensors.pop("calibration", None)
        return cls(tensors, Calibration.restore(settings, own) if settings else None)

    @classmethod
    def from_format_1(cls, tensors: dict[str, Array]) -> dict[str, Array]:
        """The stored best guess stays, as its calibration corrects it.

        Limits and draws are today's. Features that were added since come last, and get no weight.
        """
        shipped = shipped_weights()
        kept = {
            name: each
            for name, each in tensors.items()
            if not name.startswith(("mood.", "texture."))
        }
        dropped = [each for name, each in tensors.items() if name not in kept]
        if sum(each.size for each in dropped if each.ndim == 2) != _DRAW_WEIGHTS_IN_FORMAT_1:
            raise ValueError("its tensors do not fit the networks")
        for name in ("guess.first.weight", "guess.filters.weight"):
            added = shipped[name].shape[1] - kept[name].shape[1]
            kept[name] = np.pad(kept[name], [(0, 0), (0, added)])
        return kept | {
            name: each for name, each in shipped.items() if name.startswith(("range.", "draw."))
        }


class Realistic(Auto):
    """One draw with true-to-life peaks and ramps, for grid studies."""

    name = "realistic"
    draws = True

    def common_noise(self, task: Task) -> Noise:
        return with_common_noise(task, noise_width(task.factor))

    def __call__(self, task: Task) -> Array:
        guess = self.best_guess(task)
        limits, level = with_caution(guess.limits, task.step_s), task.present
        detail = self._unaided_detail(task, guess)
        unit = np.abs(guess.features.change).ravel() + 1e-300
        room = (limits.of_draws - np.array([level, -level])).reshape(2, -1) / unit
        peaks = np.array([detail.max(0), -detail.min(0)]) / unit
        detail *= share_that_fits(peaks, room, limits.hard.reshape(2, -1))
        fine = np.ascontiguousarray((level.ravel() + detail).T).reshape(guess.fine.shape)
        if guess.fine is not guess.unaided:
            roughness = 1.0 if self.calibration is None else self.calibration.roughness
            fine = guess.fine + (fine - guess.unaided) * guess.uncertainty * roughness
        return within(fine, level, limits.of_draws, task.instant)

    def _unaided_detail(self, task: Task, guess: BestGuess) -> Array:
        """A draw's departure (factor, series * wanted) from each interval's value."""
        scale = guess.features.scale
        width = noise_width(task.factor)
        # The interval before the first is drawn too, for the edge that they share.
        first, count = task.first + task.wanted.start - 1, len(task.wanted) + 1
        own = task.noise.normal(first, count, width, task.noise.fingerprint(task.around(3, 0)))
        own, common = task.noise.split_up(own, first)
        # A mirrored series turns its noise upside down, and must not turn what it shares.
        signs, edge = np.sign(scale).astype(np.float32), min(task.factor, MOST_POINTS)
        noise = _examples_last(own[:, 1:]) + signs.ravel() * _examples_last(common[:, 1:])
        left_edge = (own[:, :-1, edge] + signs * common[:, :-1, edge]).reshape(1, -1)

        best = _examples_last(guess.unaided) - task.present.ravel()
        per_scale = np.divide(1, scale, out=np.zeros_like(scale), where=scale != 0).ravel()
        switch = _examples_last(switched(task))
        seen = [(each * per_scale).astype(np.float32) for each in (best, switch)]
        shapes = shapes_of(task.factor, task.instant)

        def settings_of(columns: Array, latent: Array) -> Array:
            context = network.gated(guess.weights, "draw", columns)
            return network.texture(guess.weights, context, latent)

        def detail_of(
            settings: Array, best: Array, switch: Array, noise: Array, edge: Array
        ) -> Array:
            return draw_detail(settings, shapes, best, switch, noise, edge, _SPREAD)

        settings = network.in_chunks(settings_of, guess.features.columns, noise[-LATENT:])
        size = max(_DRAWN_VALUES // task.factor, 1)
        drawn = network.in_chunks(detail_of, settings, *seen, noise, left_edge, size=size)
        return best + drawn * scale.ravel()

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
