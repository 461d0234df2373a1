"""Training that can be interrupted, and that resumes to the same weights."""

import json
import os
from hashlib import sha256
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.errors import InputError
from ..core.model_file import SavedModel
from ..core.task import Array

Tensors = dict[str, Tensor]


class Checkpoint:
    """One file for a training of several stages. Another training's file is refused."""

    def __init__(
        self, path: str | os.PathLike[str], settings: dict[str, Any], data: Array, code: Path
    ) -> None:
        """`code` is the folder of the method, whose changes make a checkpoint stale."""
        sources = sorted([*code.glob("*.py"), *Path(__file__).parent.glob("*.py")])
        self.path = Path(path)
        self._origin = {
            "options": json.dumps(settings, sort_keys=True),
            "data": sha256(repr(data.shape).encode() + data.tobytes()).hexdigest(),
            "release of finestep": sha256(b"".join(map(Path.read_bytes, sources))).hexdigest(),
        }
        self.progress: dict[str, Any] = {"stage": 0}
        self._arrays: dict[str, Any] = {}
        if self.path.exists():
            saved = SavedModel.read(path)
            theirs = saved.settings.get("origin", {})
            if differing := [what for what, own in self._origin.items() if theirs.get(what) != own]:
                raise InputError(
                    f"{path} is no checkpoint of this training: it differs in its "
                    f"{' and its '.join(differing)}. Give another path, or delete it to "
                    "start afresh."
                )
            self.progress, self._arrays = saved.settings, saved.tensors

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
        settings = progress | {"origin": self._origin}
        SavedModel("training", "checkpoint", settings, arrays).write(self.path)


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Tensors:
    states = optimiser.state_dict()["state"]
    return {f"{n}.{name}": value for n, state in states.items() for name, value in state.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, tensors: Tensors) -> None:
    states: dict[int, Tensors] = {}
    for key, value in tensors.items():
        number, name = key.split(".")
        states.setdefault(int(number), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
