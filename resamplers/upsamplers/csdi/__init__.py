"""`csdi`: a conditional diffusion model that learns from fine data, and gives one draw."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.model import Model, TrainingData
from ...core.noise import Noise
from ...core.task import Array, Task, cut
from ...learning.training import check_arrays, from_arrays, seeded, to_arrays
from ...learning.windows import over_windows
from ...timeseries.conversion import Conversion
from ..shipped import days
from ..shipped.sharing import with_common_noise
from .conditions import CONDITIONS, TRAITS, describe, surroundings
from .network import Diffusion
from .settings import CsdiSettings
from .sizes import Gain
from .training import train_diffusion


class Csdi(Model):
    """The spline, plus drawn detail whose size follows the character of each series."""

    name = "csdi"
    needs_fine = True
    draws = True

    def __init__(
        self, settings: CsdiSettings, conversion: Conversion, gain: Gain, seed: int = 0
    ) -> None:
        self.settings, self.conversion, self.gain = settings, conversion, gain
        with seeded(seed):
            self.network = Diffusion(settings).eval()

    def history(self, step_s: float) -> int:
        return days.history(step_s) + self.settings.window

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.conversion.check(self.name, step_s, factor, instant)

    def common_noise(self, task: Task) -> Noise:
        if not self.settings.shares_noise:
            return task.noise
        window, wanted = self.settings.window, task.wanted
        in_windows = range(wanted.start - window, wanted.stop + task.reach(window))
        return with_common_noise(replace(task, wanted=in_windows), task.factor)

    def __call__(self, task: Task) -> Array:
        def beside(start: int, stop: int) -> Array:
            return np.concatenate([_noise(task, start, stop), surroundings(task, start, stop)], -1)

        return over_windows(task, self.settings.window, self._draw, beside)

    def _draw(self, windows: Array, beside: Array) -> Array:
        noise, around = np.split(beside.swapaxes(1, 2), [self.conversion.factor or 1], -1)
        described = describe(windows, around, self.conversion)
        detail = self.network.draw(noise, described, self.settings.visits)
        return described.guess + detail * self.gain(described.features[..., :TRAITS])

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        """`options` are those of `CsdiSettings`."""
        settings, task = CsdiSettings.from_options(options), training_data.task
        if training_data.fine is None:
            raise InputError("'csdi' learns from measured fine values. Give some as `fine`.")
        conversion = Conversion(task.step_s, task.factor, task.instant)
        model = cls(settings, conversion, Gain.constant(1.0), training_data.seed)
        model.gain = train_diffusion(model.network, settings, training_data)
        return model

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"settings": asdict(self.settings), "purpose": asdict(self.conversion)}
        return settings | {"gain": asdict(self.gain)}, to_arrays(self.network)

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        if "size" in settings:
            settings, tensors = _from_one_size(settings, tensors)
        own, gain = CsdiSettings(**settings["settings"]), Gain(**settings["gain"])
        if not np.isfinite(gain(np.zeros(TRAITS))).all():
            raise ValueError("its gain is not finite")
        check_arrays(lambda: Diffusion(own), tensors)
        model = cls(own, Conversion(**settings["purpose"]), gain)
        from_arrays(model.network, tensors)
        return model


def _noise(task: Task, start: int, stop: int) -> Array:
    """(series, stop - start, factor): standard normal numbers, partly shared between series."""
    salt = task.noise.fingerprint(cut(task.values, start - 2, stop))
    own = task.noise.normal(task.first + start, stop - start, task.factor, salt)
    kept, common = task.noise.split_up(own, task.first + start)
    return kept + common


def _from_one_size(
    settings: dict[str, Any], tensors: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """A file with one size for all series. The conditions that it lacks get no weight."""
    weight = tensors["embed_side.0.weight"]
    by_tap = weight.reshape(len(weight), 3, -1)
    widened = np.pad(by_tap, [(0, 0), (0, 0), (0, CONDITIONS - by_tap.shape[2])])
    changed = {
        "settings": settings["settings"] | {"shares_noise": False, "scales_each": False},
        "gain": asdict(Gain.constant(float(settings["size"]))),
    }
    return settings | changed, tensors | {"embed_side.0.weight": widened.reshape(len(weight), -1)}
