"""`gat`: the generative adversarial transformer of arXiv 2508.10587. It sees only coarse data."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch

from ...core.errors import InputError
from ...core.model import Model, TrainingData
from ...core.task import Array, Task
from ...learning.checkpoint import Checkpoint
from ...learning.training import History, check_arrays, from_arrays, seeded, to_arrays
from ...learning.windows import over_windows
from ...timeseries.conversion import Conversion
from .networks import Generator
from .phases import Trainer
from .recipes import RECIPES
from .settings import ATTENTIONS, GatSettings

__all__ = ["ATTENTIONS", "Gat"]

# What a file that names no such setting was trained with.
_IF_NOT_SAVED = {"output": "shapes", "fade_in_noise": False, "fade_in_cycles": False}


class Gat(Model):
    name = "gat"
    trains_itself = True

    def __init__(self, settings: GatSettings, conversion: Conversion, seed: int = 0) -> None:
        self.settings, self.conversion = settings, conversion
        self.training: list[History] = []  # the loss curves of each phase; not saved
        with seeded(seed):
            self.recipe = RECIPES[settings.recipe](settings, conversion.instant)

    def history(self, step_s: float) -> int:
        return self.settings.window

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.conversion.check(self.name, step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        run = partial(self.recipe.upsample, factor=task.factor)
        return over_windows(task, self.settings.window, run)

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        """`options` are those of `GatSettings`, a `preset`, and the path of a `checkpoint`."""
        if training_data.fine is not None:
            raise InputError("'gat' learns from coarse data alone. Leave `fine` out.")
        path = options.pop("checkpoint", None)
        task, settings = training_data.task, GatSettings.of(**options)
        model = cls(settings, Conversion(task.step_s, None, task.instant), training_data.seed)
        checkpoint = None
        if path is not None:
            # What comes last is left out, so that a finished training can go on.
            job = asdict(replace(settings, phases=3, guarded=False)) | asdict(model.conversion)
            job |= {"factor": task.factor, "seed": int(training_data.seed)}
            checkpoint = Checkpoint(path, job, task.values, Path(__file__).parent)
        with seeded(training_data.seed), torch.enable_grad():
            trainer = Trainer(model.recipe, task, settings)
            model.training = trainer.run(checkpoint)
        return model

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"settings": asdict(self.settings), "purpose": asdict(self.conversion)}
        return settings, to_arrays(self.recipe.generator)

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        own = GatSettings(**_IF_NOT_SAVED | settings["settings"])
        check_arrays(partial(Generator, own), tensors)
        model = cls(own, Conversion(**settings["purpose"]))
        from_arrays(model.recipe.generator, tensors)
        return model
