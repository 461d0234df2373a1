"""Training that can be interrupted, and that resumes to the same weights."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import InputError
from ..model import read_model, write_model

Tensors = dict[str, Tensor]


class Checkpoint:
    """One file for a training of several stages. `key` covers its data and settings."""

    def __init__(self, path: str | os.PathLike[str], key: str) -> None:
        self.path, self.key = Path(path), key
        self.progress: dict[str, Any] = {"stage": 0}
        self._arrays: dict[str, Any] = {}
        if self.path.exists():
            name, self.progress, self._arrays = read_model(path)
            if name != "checkpoint" or self.progress["key"] != key:
                raise InputError(
                    f"{path} is no checkpoint of this data with these options. "
                    "Give another path, or delete it to start afresh."
                )

    def tensors(self, group: str) -> Tensors:
        """A group of tensors, as the file held it when it was opened."""
        return {
            name.removeprefix(f"{group}/"): torch.tensor(array, device="cpu")
            for name, array in self._arrays.items()
            if name.startswith(f"{group}/")
        }

    def save(self, progress: dict[str, Any], groups: dict[str, Tensors]) -> None:
        arrays = {
            f"{group}/{name}": tensor.cpu().numpy()
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }
        write_model(self.path, "checkpoint", progress | {"key": self.key}, arrays)


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Tensors:
    states = optimiser.state_dict()["state"]
    return {f"{n}.{name}": value for n, state in states.items() for name, value in state.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, tensors: Tensors) -> None:
    states: dict[int, Tensors] = {}
    for key, value in tensors.items():
        number, name = key.split(".")
        states.setdefault(int(number), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
