"""The three modes in which the network works: what it sees, and the baseline that it has to beat.

Values are (groups, channels, intervals), windows (windows, length, channels), and fine values
(groups or windows, intervals, outputs, factor). A group is what the network sees at once.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ...core.blocks import refine_all
from ...core.contract import Rules
from ...core.model import TrainingData
from ...core.task import Array, Task, cut
from ...timeseries.conversion import Conversion
from ..shipped import Auto, days
from ..shipped.calibration import LEAST_INTERVALS, Calibration
from .ridge import fit_ridge, predict_ridge

_LIMIT = 8.0  # of a feature


@dataclass(frozen=True)
class View:
    """The network's inputs. Its answer times `unit`, plus `level`, is in the data's units."""

    features: Array  # (windows, length, features)
    level: Array | float
    unit: Array  # these two fit (windows, length, outputs)


class Mode:
    name: ClassVar[str]
    corrects: ClassVar[bool] = False  # the network's answer adds to the baseline
    power: ClassVar[int] = 1  # of the error that training lowers

    def __init__(self, conversion: Conversion, channels: int, tensors: dict[str, Array]) -> None:
        self.conversion, self.channels, self.tensors = conversion, channels, tensors

    @classmethod
    def of(cls, training_data: TrainingData, channels: int, learns: bool) -> Self:
        """Unless it `learns`, the baseline is the shipped one."""
        task = training_data.task
        return cls(Conversion(task.step_s, task.factor, task.instant), channels, {})

    @property
    def outputs(self) -> int:
        return self.channels

    @property
    def each_alone(self) -> bool:
        """Whether it takes any number of series, one at a time."""
        return self.channels == 1

    def grouped(self, series: Array) -> Array:
        """From (series, intervals, ...) to (groups, intervals, channels, ...)."""
        groups = len(series) if self.each_alone else 1
        return series.reshape(groups, -1, *series.shape[1:]).swapaxes(1, 2)

    def inputs(self, task: Task, start: int, stop: int) -> Array:
        """(groups, intervals, width): the values, and whatever else `view` needs."""
        return self.grouped(cut(task.values, start, stop))

    def baseline(self, task: Task) -> Array:
        """(series or outputs, wanted, factor)."""
        raise NotImplementedError

    def view(self, windows: Array, circular: bool = False) -> View:
        raise NotImplementedError


class SignalsMode(Mode):
    """Upsampling channels together. Each is scaled by its own window, so no unit matters."""

    name = "signals"

    def baseline(self, task: Task) -> Array:
        return _in_blocks(Auto(), task)

    @np.errstate(divide="ignore", invalid="ignore")
    def view(self, windows: Array, circular: bool = False) -> View:
        known = ~np.isnan(windows)
        first = np.fmin.reduce(windows, axis=1, keepdims=True)  # keeps a constant exact
        centre = first + _mean(windows - first)
        size = np.sqrt(_mean((windows - centre) ** 2))
        height = np.zeros_like(centre) if circular else centre / (np.abs(centre) + size)
        features = [(windows - centre) / size, np.where(known, 2 * height, np.nan), known]
        return View(_stacked(features), centre, size)


class SeriesMode(Mode):
    """Upsampling each energy series on its own: a correction of `auto`, calibrated."""

    name = "series"
    corrects = True
    power = 2

    def __init__(self, conversion: Conversion, channels: int, tensors: dict[str, Array]) -> None:
        super().__init__(conversion, channels, tensors)
        # The weights are kept too: a correction means nothing on those of another release.
        weights = {key: tensor for key, tensor in tensors.items() if key != "calibration"}
        own = tensors.get("calibration")
        self.auto = Auto(weights, None if own is None else Calibration(conversion, own))

    @classmethod
    def of(cls, training_data: TrainingData, channels: int, learns: bool) -> Self:
        assert training_data.fine is not None
        task = training_data.task
        enough = np.isfinite(training_data.fine.sum(-1) + task.values).sum() >= LEAST_INTERVALS
        auto = Auto.fit(training_data) if learns and enough else Auto()
        return cls(Conversion(task.step_s, task.factor, task.instant), channels, auto.state()[1])

    @np.errstate(invalid="ignore")
    def inputs(self, task: Task, start: int, stop: int) -> Array:
        past = days.Usual(replace(task, lookahead=0), start - 1, stop + 1)
        values = cut(task.values, start, stop)
        count = days.period(task.step_s) or 1
        clock = (task.first + np.arange(start, stop)) % count / count
        usual = np.diff(past.mean)
        return np.stack(np.broadcast_arrays(values, clock, usual[:, :-1], usual[:, 1:]), -1)

    def baseline(self, task: Task) -> Array:
        return _in_blocks(self.auto, task)

    @np.errstate(divide="ignore", invalid="ignore")
    def view(self, windows: Array, circular: bool = False) -> View:
        values, clock, usual = windows[..., :1], windows[..., 1:2], windows[..., 2:]
        steps = np.diff(np.pad(values, [(0, 0), (2, 2), (0, 0)], constant_values=np.nan), axis=1)
        length = values.shape[1]
        near = np.concatenate([steps[:, i : i + length] for i in range(4)], -1)
        wide = np.sqrt(_mean(steps**2))
        unit = np.sqrt(np.nan_to_num(near**2) @ [[0.1], [0.4], [0.4], [0.1]] + 0.03 * wide**2)
        low, high = (side.reduce(values, axis=1, keepdims=True) for side in (np.fmin, np.fmax))
        angles = 2 * np.pi * clock * np.array([1, 2, 3, 4, 6, 8])
        features = [
            near[..., 1:3] / unit,
            usual / (unit + np.abs(usual) / 3),
            np.log(unit / wide),
            (values - low) / (high - low) * 3 - 1.5,
            (0 if circular else 2) * values / (np.abs(values) + 2 * unit),
            ~np.isnan(near[..., 1:3]),
            np.sin(angles),
            np.cos(angles),
        ]
        return View(_stacked(features), 0.0, unit)


class SynthesisMode(Mode):
    """Other channels than those given, in the units that it learnt. It has ridge to beat."""

    name = "synthesis"

    @classmethod
    def of(cls, training_data: TrainingData, channels: int, learns: bool) -> Self:
        assert training_data.fine is not None
        task = training_data.task
        values, fine = task.values, training_data.fine.reshape(len(training_data.fine), -1)
        tensors = {
            "centre": np.nanmean(values, 1),
            "size": spread(values),
            "step": spread(np.diff(values)),
            "fine_centre": np.nanmean(fine, 1),
            "fine_size": spread(fine),
            "ridge": fit_ridge(values, training_data.fine),
        }
        return cls(Conversion(task.step_s, task.factor, task.instant), channels, tensors)

    @property
    def outputs(self) -> int:
        return len(self.tensors["fine_size"])

    @property
    def each_alone(self) -> bool:
        return False

    def baseline(self, task: Task) -> Array:
        return predict_ridge(self.tensors["ridge"], task)

    def view(self, windows: Array, circular: bool = False) -> View:
        own: dict[str, Any] = self.tensors
        edge = np.full_like(windows[:, :1], np.nan)
        steps = np.diff(windows, axis=1, prepend=edge, append=edge) / own["step"]
        scaled = (windows - own["centre"]) / own["size"]
        features = [scaled, steps[:, :-1], steps[:, 1:], np.isnan(windows)]
        return View(_stacked(features), own["fine_centre"], own["fine_size"][None, None])


MODES: dict[str, type[Mode]] = {
    mode.name: mode for mode in (SeriesMode, SignalsMode, SynthesisMode)
}


def _in_blocks(auto: Auto, task: Task) -> Array:
    if task.circular:  # these come in blocks already, and must stay unwrapped
        return auto(task)
    kind = "instant" if task.instant else "mean"
    return refine_all(auto, task, Rules.unbounded(kind, len(task.values), conserve=False))


def _mean(windows: Array) -> Array:
    return np.nansum(windows, 1, keepdims=True) / (~np.isnan(windows)).sum(1, keepdims=True)


def spread(series: Array) -> Array:
    """The standard deviation of each row, or 1 for one that never changes."""
    size = np.ma.masked_invalid(series).std(1).filled(0)
    return np.where(size > 1e-12 * np.fmax.reduce(np.abs(series), axis=1), size, 1)


def _stacked(features: list[Array]) -> Array:
    stacked = np.concatenate(features, -1, dtype=np.float32)
    stacked[np.isnan(stacked)] = 0
    return stacked.clip(-_LIMIT, _LIMIT, out=stacked)
