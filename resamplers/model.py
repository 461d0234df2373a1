"""What every method is, and the one file format in which it is saved."""

import json
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import safetensors
import safetensors.numpy

from .atomic import atomic_path
from .errors import InputError
from .task import Array, Task

FORMAT_VERSION = 1
_FAULTS = (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError)


@dataclass(frozen=True)
class Lesson:
    """What a method may learn from: coarse values and, if supervised, fine ones."""

    task: Task
    fine: Array | None = None  # (series, intervals, factor); NaN where not measured
    seed: int = 0
    names: Sequence[Hashable] = ()  # of the task's series
    # Fine values (intervals, factor) of channels that the coarse data does not have, by name.
    others: dict[Hashable, Array] = field(default_factory=dict)


class Model:
    """A method that is ready to run. The contract (energy, bounds, gaps) is applied around it."""

    name: ClassVar[str]
    takes_guides: ClassVar[bool] = False
    trains_itself: ClassVar[bool] = False  # on the data in hand, if it was not fitted before
    needs_fine: ClassVar[bool] = False  # it must be fitted on measured fine values first
    draws: ClassVar[bool] = False  # its result depends on the seed
    synthesises: ClassVar[bool] = False  # it can learn channels that the coarse data does not have
    # The columns that `together` gives, for a model that reads all of its columns at once.
    outputs: Sequence[Hashable] = ()

    def history(self, step_s: float) -> int:
        """How many past intervals can reach a result when the look-ahead is finite."""
        return 0

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        """Refuse a job that this model was not made for."""

    def check_columns(self, names: Sequence[Hashable]) -> None:
        """Refuse columns that this model was not made for."""

    def __call__(self, task: Task) -> Array:
        raise NotImplementedError

    def together(self, task: Task, names: Sequence[Hashable]) -> Array:
        """(outputs, intervals, factor), from a task whose series have these names."""
        raise NotImplementedError

    @classmethod
    def fit(cls, lesson: Lesson, **options: Any) -> Self:
        raise InputError(f"{cls.name!r} has nothing to learn. Use it by name, without fit().")

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings (JSON) and the tensors that `restore` needs."""
        return {}, {}

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        return cls()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this model as one safetensors file, which `load` reads."""
        write_model(path, self.name, *self.state())


def write_model(
    path: str | os.PathLike[str], method: str, settings: dict[str, Any], tensors: dict[str, Array]
) -> None:
    tensors = {key: np.array(tensor, order="C") for key, tensor in tensors.items()}
    metadata = {
        "finestep_format": str(FORMAT_VERSION),
        "method": method,
        "settings": json.dumps(settings, sort_keys=True),
    }
    metadata["sha256"] = _checksum(metadata, tensors)
    try:
        with atomic_path(path) as scratch:
            scratch.write_bytes(safetensors.numpy.save(tensors, metadata))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def read_model(path: str | os.PathLike[str]) -> tuple[str, dict[str, Any], dict[str, Array]]:
    """The method's name, the settings and the tensors of a saved model."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Give a path that model.save() wrote.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if (version := int(metadata["finestep_format"])) <= FORMAT_VERSION:
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
                return *_method_and_settings(metadata, tensors), tensors
    except _FAULTS as error:
        raise InputError(
            f"{path} is damaged or is not a finestep model ({error}). Copy or fit it again."
        ) from error
    raise InputError(
        f"{path} has model format {version}, and this finestep reads up to {FORMAT_VERSION}. "
        "Upgrade finestep."
    )


def restored(method: type[Model], settings: dict[str, Any], tensors: dict[str, Array]) -> Model:
    """`method.restore`, with the checks that hold for every method's tensors."""
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError("it holds a number that is not finite")
    model = method.restore(settings, dict(tensors))
    if model.state()[1].keys() != tensors.keys():
        raise ValueError("it holds another method's tensors")
    return model


def _method_and_settings(
    metadata: dict[str, str], tensors: dict[str, Array]
) -> tuple[str, dict[str, Any]]:
    if metadata.pop("sha256", None) != _checksum(metadata, tensors):
        raise ValueError("its checksum is wrong")
    settings = json.loads(metadata["settings"])
    if int(metadata["finestep_format"]) < 1 or not isinstance(settings, dict):
        raise ValueError("no release wrote such metadata")
    return metadata["method"], settings


def _checksum(metadata: dict[str, str], tensors: dict[str, Array]) -> str:
    digest = sha256(json.dumps(metadata, sort_keys=True).encode())
    for key, tensor in sorted(tensors.items()):
        digest.update(f"{key}{tensor.dtype.name}{tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
