"""`unet`: the TS-MSDA U-Net. It learns from fine data, and can synthesise other channels."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np

from ..errors import InputError
from ..model import Lesson, Model
from ..purpose import Purpose
from ..shipped import days
from ..task import Array, Task
from .jobs import Job, Series, Signals, Synthesis
from .part import Part, prefixed, under
from .settings import Settings
from .teaching import teach

SIGNAL_STEP_S = 60  # below it, columns are taken for the channels of one device
_READS = {"own": "own", "other": "given"}  # the columns that each part reads


class Unet(Model):
    """Up to two parts: "own" upsamples given columns, and "other" synthesises the rest."""

    name = "unet"
    needs_fine = True
    synthesises = True

    def __init__(
        self, purpose: Purpose, parts: dict[str, Part], columns: dict[str, list[Any]]
    ) -> None:
        """`columns` has the names that are "given", and those that each part gives."""
        self.purpose, self.parts, self.columns = purpose, parts, columns
        if "other" in parts or not parts["own"].job.each_alone:
            self.outputs = [name for key in sorted(parts, reverse=True) for name in columns[key]]

    def history(self, step_s: float) -> int:
        return days.history(step_s) + max(part.settings.window for part in self.parts.values())

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.purpose.check(self.name, step_s, factor, instant)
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
        return self.parts["own"](task)

    def together(self, task: Task, names: Sequence[Hashable]) -> Array:
        self.purpose.check(self.name, task.step_s, task.factor, task.instant)
        row_of = {str(name): row for row, name in enumerate(names)}
        answers = []
        for key, reads in _READS.items():
            if key in self.parts:
                rows = [row_of.get(str(name), 0) for name in self.columns[reads]]
                answers.append(self.parts[key](replace(task, values=task.values[rows], memo={})))
        return np.concatenate(answers)

    @classmethod
    def fit(cls, lesson: Lesson, joint: bool | None = None, **options: Any) -> Self:
        """`options` are those of `Settings`, and a `preset`."""
        if lesson.fine is None:
            raise InputError("'unet' learns from measured fine values. Give some as `fine`.")
        if joint not in (None, True, False):
            raise InputError(f"joint is {joint!r}. Give True, False, or None to go by the step.")
        task, names = lesson.task, _plain(lesson.names)
        rows = np.flatnonzero(~np.isnan(lesson.fine).all((1, 2)) & (task.factor > 1))
        columns = {
            "given": names,
            "own": [names[row] for row in rows],
            "other": _plain(list(lesson.others)),
        }
        parts = {}
        if len(rows):
            own = Lesson(replace(task, values=task.values[rows]), lesson.fine[rows], lesson.seed)
            fast = task.step_s < SIGNAL_STEP_S
            channels = len(rows) if (fast if joint is None else joint) else 1
            parts["own"] = _fitted(Signals if fast or joint else Series, own, channels, options)
        if lesson.others:
            other = Lesson(task, np.array(list(lesson.others.values())), lesson.seed)
            parts["other"] = _fitted(Synthesis, other, len(names), options)
        return cls(Purpose(task.step_s, task.factor, task.instant), parts, columns)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        parts = {}
        tensors: dict[str, Array] = {}
        for key, part in self.parts.items():
            parts[key], own = part.state()
            tensors |= prefixed(key, own)
        return {"purpose": asdict(self.purpose), "columns": self.columns, "parts": parts}, tensors

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        purpose = Purpose(**settings["purpose"])
        parts = {
            key: Part.restore(purpose, own, under(key, tensors))
            for key, own in settings["parts"].items()
        }
        columns = {key: _plain(settings["columns"][key]) for key in ("given", "own", "other")}
        for key, part in parts.items():
            sizes = len(columns[_READS[key]]), len(columns[key])
            if not part.job.each_alone and sizes != (part.job.channels, part.job.outputs):
                raise ValueError("its channels do not fit its networks")
        return cls(purpose, parts, columns)


def _fitted(job: type[Job], lesson: Lesson, channels: int, options: dict[str, Any]) -> Part:
    assert lesson.fine is not None
    settings = Settings.of(job.name, lesson.task.factor, **options)
    part = Part(job.of(lesson, channels, settings.steps > 0), settings, lesson.seed)
    teach(part, lesson.task, lesson.fine, lesson.seed)
    return part


def _plain(names: Sequence[Hashable]) -> list[Any]:
    """Names as a model file can hold them. It gives those of a MultiIndex back as lists."""

    def plain(name: Any) -> Hashable:
        if isinstance(name, tuple | list):
            return tuple(map(plain, name))
        return name if name is None or type(name) in (str, int) else str(name)

    return list(map(plain, names))


def _listed(names: Sequence[Hashable]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
