"""`gat`: the generative adversarial transformer of arXiv 2508.10587. It sees only coarse data."""

from dataclasses import asdict, replace
from functools import partial
from hashlib import sha256
from typing import Any, Self

import torch

from ..errors import InputError
from ..learning.checkpoint import Checkpoint
from ..learning.training import History, check_arrays, from_arrays, seeded, to_arrays
from ..learning.windows import over_windows
from ..model import Lesson, Model
from ..purpose import Purpose
from ..task import Array, Task
from .networks import Generator
from .phases import Trainer
from .recipes import RECIPES
from .settings import Settings


class Gat(Model):
    name = "gat"
    trains_itself = True

    def __init__(self, settings: Settings, purpose: Purpose, seed: int = 0) -> None:
        self.settings, self.purpose = settings, purpose
        self.training: list[History] = []  # the loss curves of each phase; not saved
        with seeded(seed):
            self.recipe = RECIPES[settings.recipe](Generator(settings).eval(), purpose.instant)

    def history(self, step_s: float) -> int:
        return self.settings.window

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.purpose.check(self.name, step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        run = partial(self.recipe.upsample, factor=task.factor)
        return over_windows(task, self.settings.window, run)

    @classmethod
    def fit(cls, lesson: Lesson, **options: Any) -> Self:
        """`options` are those of `Settings`, a `preset`, and the path of a `checkpoint`."""
        if lesson.fine is not None:
            raise InputError("'gat' learns from coarse data alone. Leave `fine` out.")
        path = options.pop("checkpoint", None)
        task, settings = lesson.task, Settings.of(**options)
        model = cls(settings, Purpose(task.step_s, None, task.instant), lesson.seed)
        # The last phase is left out of the key, so that a finished training can go on.
        job = (
            replace(settings, phases=3),
            model.purpose,
            task.factor,
            task.values.shape,
            lesson.seed,
        )
        key = sha256(repr(job).encode() + task.values.tobytes()).hexdigest()
        with seeded(lesson.seed), torch.enable_grad():
            trainer = Trainer(model.recipe, task, settings)
            model.training = trainer.run(None if path is None else Checkpoint(path, key))
        return model

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"settings": asdict(self.settings), "purpose": asdict(self.purpose)}
        return settings, to_arrays(self.recipe.generator)

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        own = Settings(**settings["settings"])
        check_arrays(partial(Generator, own), tensors)
        model = cls(own, Purpose(**settings["purpose"]))
        from_arrays(model.recipe.generator, tensors)
        return model
