"""What every method is."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from .errors import InputError
from .model_file import SavedModel
from .noise import Noise
from .task import Array, Task

# The two jobs that a method can have, named after the functions that take it.
UPSAMPLE, FILL_GAPS = "upsample", "fill_gaps"


@dataclass(frozen=True)
class TrainingData:
    """What a method may learn from: coarse values and, if supervised, fine ones."""

    task: Task
    fine: Array | None = None  # (series, intervals, factor); NaN where not measured
    seed: int = 0
    names: Sequence[Hashable] = ()  # of the task's series
    # Fine values (intervals, factor) of channels that the coarse data does not have, by name.
    others: dict[Hashable, Array] = field(default_factory=dict)


class Model:
    """A method that is ready to run. The contract (energy, bounds, gaps) is applied around it.

    `fit` and `load` return one, and `model.save(path)` writes it. For a method of your own,
    subclass it: `__call__` gets a `Task`, and returns values of (series, intervals, factor).

    Examples:
        >>> import numpy as np, pandas as pd
        >>> from finestep.resamplers import upsample
        >>> class Rising(Model):
        ...     def __call__(self, task):
        ...         return task.present[..., None] * np.linspace(0.5, 1.5, task.factor)
        >>> hours_kw = pd.Series([2, 6], pd.date_range("2025", periods=2, freq="h"))
        >>> upsample(hours_kw, "30min", method=Rising()).tolist()
        [1.0, 3.0, 3.0, 9.0]
    """

    name: str  # in messages and in its file; by default that of the class
    job: ClassVar[str] = UPSAMPLE
    holds: ClassVar[bool] = False  # it only repeats values, so the contract has nothing to mend
    takes_guides: ClassVar[bool] = False
    trains_itself: ClassVar[bool] = False  # on the data in hand, if it was not fitted before
    needs_fine: ClassVar[bool] = False  # it must be fitted on measured fine values first
    draws: bool = False  # its result depends on the seed
    synthesises: ClassVar[bool] = False  # it can learn channels that the coarse data does not have
    # The columns that `together` gives, for a model that reads all of its columns at once.
    outputs: Sequence[Hashable] = ()

    def __init_subclass__(cls) -> None:
        # With an inherited name, a saved model would open as its parent.
        cls.name = vars(cls).get("name", cls.__name__)
        cls.holds = vars(cls).get("holds", False)

    def history(self, step_s: float) -> int:
        """How many past intervals can reach a result when the look-ahead is finite."""
        return 0

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        """Refuse a job that this model was not made for."""

    def check_columns(self, names: Sequence[Hashable]) -> None:
        """Refuse columns that this model was not made for."""

    def __call__(self, task: Task) -> Array:
        raise NotImplementedError

    def common_noise(self, task: Task) -> Noise:
        """The task's noise, with what its series share. Asked before they run in blocks."""
        return task.noise

    def together(self, task: Task, names: Sequence[Hashable]) -> Array:
        """(outputs, intervals, factor), from a task whose series have these names."""
        raise NotImplementedError

    @classmethod
    def fit(cls, training_data: TrainingData, **options: Any) -> Self:
        raise InputError(f"{cls.name!r} has nothing to learn. Use it by name, without fit().")

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings (JSON) and the tensors that `restore` needs."""
        return {}, {}

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        return cls()

    @classmethod
    def from_format_1(cls, tensors: dict[str, Array]) -> dict[str, Array]:
        """The tensors of a file of format 1, as `restore` takes them today."""
        return tensors

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this model as one safetensors file, which `load` reads."""
        if vars(self) and type(self).state is Model.state:
            raise InputError(
                f"{self.name!r} has attributes ({', '.join(vars(self))}) that its file would lose. "
                "Give its class the methods state() and restore()."
            )
        home = f"{type(self).__module__}.{type(self).__qualname__}"
        own_class = None if home.startswith("finestep.resamplers.") else type(self).__name__
        SavedModel(self.job, self.name, *self.state(), own_class).write(path)
