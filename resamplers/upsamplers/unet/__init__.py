"""`unet`: the TS-MSDA U-Net. It learns from fine data, and can synthesise other channels."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.model import Model, TrainingData
from ...core.task import Array, Task
from ...timeseries.conversion import Conversion
from ..shipped import Auto, days
from .modes import Mode, SeriesMode, SignalsMode, SynthesisMode
from .network import Backbone
from .predictor import Predictor, prefixed, under
from .ridge import fit_ridge, predict_ridge
from .settings import PAPER_LENGTH, UnetSettings
from .training import train_predictor

__all__ = [
    "PAPER_LENGTH",
    "Backbone",
    "Predictor",
    "Unet",
    "UnetSettings",
    "fit_ridge",
    "predict_ridge",
]

SIGNAL_STEP_S = 60  # below it, columns are taken for the channels of one device
_READS = {"own": "own", "other": "given"}  # the columns that each predictor reads


class Unet(Model):
    """Up to two predictors: "own" upsamples given columns, and "other" synthesises the rest."""

    name = "unet"
    needs_fine = True
    synthesises = True

    def __init__(
        self,
        conversion: Conversion,
        predictors: dict[str, Predictor],
        columns: dict[str, list[Any]],
    ) -> None:
        """`columns` has the names that are "given", and those that each predictor gives."""
        self.conversion, self.predictors, self.columns = conversion, predictors, columns
        if "other" in predictors or not predictors["own"].mode.each_alone:
            self.outputs = [name for key in _READS if key in predictors for name in columns[key]]

    def history(self, step_s: float) -> int:
        return days.history(step_s) + max(
            predictor.settings.window for predictor in self.predictors.values()
        )

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.conversion.check(self.name, step_s, factor, instant)
        if self.outputs:
            raise InputError(
                f"This 'unet' model reads channels together ({_listed(self.columns['given'])}), "
                "and gets one series at a time here. Give upsample a frame of them or, for an "
                "entity, fit a model on the same channels in and out with joint=False."
            )

    def check_columns(self, names: Sequence[Hashable]) -> None:
        given, found = self.columns["given"], [str(name) for name in names]
        if self.outputs:
            fits = sorted(found) == sorted(map(str, given)) or list(names) == [None] * len(given)
            advice = "Give exactly those columns, or fit another model."
        else:
            fits = len(given) == 1 or set(found) <= {"None", *map(str, given)}
            advice = "Give some of those, or a series without a name, or fit another model."
        if not fits:
            raise InputError(
                f"This 'unet' model was fitted for the channels {_listed(given)}, and is given "
                f"other columns: {_listed(names)}. {advice}"
            )

    def __call__(self, task: Task) -> Array:
        return self.predictors["own"](task)

    def together(self, task: Task, names: Sequence[Hashable]) -> Array:
        self.conversion.check(self.name, task.step_s, task.factor, task.instant)
        row_of = {str(name): row for row, name in enumerate(names)}
        answers = []
        for key, reads in _READS.items():
            if key in self.predictors:
                rows = [row_of.get(str(name), 0) for name in self.columns[reads]]
                answers.append(
                    self.predictors[key](replace(task, values=task.values[rows], memo={}))
                )
        return np.concatenate(answers)

    @classmethod
    def fit(cls, training_data: TrainingData, joint: bool | None = None, **options: Any) -> Self:
        """`options` are those of `UnetSettings`, and a `preset`."""
        if training_data.fine is None:
            raise InputError("'unet' learns from measured fine values. Give some as `fine`.")
        if joint not in (None, True, False):
            raise InputError(f"joint is {joint!r}. Give True, False, or None to go by the step.")
        task, names = training_data.task, _plain(training_data.names)
        rows = np.flatnonzero(~np.isnan(training_data.fine).all((1, 2)) & (task.factor > 1))
        columns = {
            "given": names,
            "own": [names[row] for row in rows],
            "other": _plain(list(training_data.others)),
        }
        predictors = {}
        if len(rows):
            own = TrainingData(
                replace(task, values=task.values[rows]),
                training_data.fine[rows],
                training_data.seed,
            )
            fast = task.step_s < SIGNAL_STEP_S
            channels = len(rows) if (fast if joint is None else joint) else 1
            predictors["own"] = _fitted(
                SignalsMode if fast or joint else SeriesMode, own, channels, options
            )
        if training_data.others:
            other = TrainingData(
                task, np.array(list(training_data.others.values())), training_data.seed
            )
            predictors["other"] = _fitted(SynthesisMode, other, len(names), options)
        return cls(Conversion(task.step_s, task.factor, task.instant), predictors, columns)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        predictors = {}
        tensors: dict[str, Array] = {}
        for key, predictor in self.predictors.items():
            predictors[key], own = predictor.state()
            tensors |= prefixed(key, own)
        return {
            "purpose": asdict(self.conversion),
            "columns": self.columns,
            "parts": predictors,
        }, tensors

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        conversion = Conversion(**settings["purpose"])
        predictors = {
            key: Predictor.restore(conversion, own, under(key, tensors))
            for key, own in settings["parts"].items()
        }
        columns = {key: _plain(settings["columns"][key]) for key in ("given", "own", "other")}
        for key, predictor in predictors.items():
            sizes = len(columns[_READS[key]]), len(columns[key])
            mode = predictor.mode
            if not mode.each_alone and sizes != (mode.channels, mode.outputs):
                raise ValueError("its channels do not fit its networks")
        return cls(conversion, predictors, columns)

    @classmethod
    def from_format_1(cls, tensors: dict[str, Array]) -> dict[str, Array]:
        """A correction of `auto` holds that model's weights."""
        home = "own/job"
        if f"{home}/guess.out.weight" not in tensors:
            return tensors
        others = {name: each for name, each in tensors.items() if not name.startswith(f"{home}/")}
        return others | prefixed(home, Auto.from_format_1(under(home, tensors)))


def _fitted(
    mode: type[Mode], training_data: TrainingData, channels: int, options: dict[str, Any]
) -> Predictor:
    assert training_data.fine is not None
    settings = UnetSettings.of(mode.name, training_data.task.factor, **options)
    predictor = Predictor(
        mode.of(training_data, channels, settings.steps > 0), settings, training_data.seed
    )
    train_predictor(predictor, training_data.task, training_data.fine, training_data.seed)
    return predictor


def _plain(names: Sequence[Hashable]) -> list[Any]:
    """Names as a model file can hold them. It gives those of a MultiIndex back as lists."""

    def plain(name: Any) -> Hashable:
        if isinstance(name, tuple | list):
            return tuple(map(plain, name))
        return name if name is None or type(name) in (str, int) else str(name)

    return list(map(plain, names))


def _listed(names: Sequence[Hashable]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
