"""`gat`: the generative adversarial transformer of arXiv 2508.10587. It sees only coarse data."""

from dataclasses import asdict
from typing import Any, Self

from ..errors import InputError
from ..learning.training import from_arrays, seeded, to_arrays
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
        with seeded(seed):
            self.recipe = RECIPES[settings.recipe](Generator(settings).eval(), purpose.instant)

    def history(self, step_s: float) -> int:
        return self.settings.window

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.purpose.check(self.name, step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        length = self.settings.window
        return over_windows(
            task, length, length // 4, lambda w: self.recipe.upsample(w, task.factor)
        )

    @classmethod
    def fit(cls, lesson: Lesson, **options: Any) -> Self:
        if lesson.fine is not None:
            raise InputError("'gat' learns from coarse data alone. Leave `fine` out.")
        task, settings = lesson.task, Settings.of(**options)
        model = cls(settings, Purpose(task.step_s, None, task.instant), lesson.seed)
        with seeded(lesson.seed):
            Trainer(model.recipe, task, settings, lesson.seed).run()
        return model

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"settings": asdict(self.settings), "purpose": asdict(self.purpose)}
        return settings, to_arrays(self.recipe.generator)

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        model = cls(Settings(**settings["settings"]), Purpose(**settings["purpose"]))
        from_arrays(model.recipe.generator, tensors)
        return model
