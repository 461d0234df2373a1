"""The one file format in which models are saved: safetensors, with checksummed metadata."""

import json
import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from .atomic import atomic_path
from .errors import InputError
from .task import Array

FORMAT_VERSION = 2
_FAULTS = (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError)


@dataclass(frozen=True)
class SavedModel:
    """What a model file holds. Checkpoints and caches use it too, with a `job` of their own."""

    job: str
    method: str
    settings: dict[str, Any]  # as JSON
    tensors: dict[str, Array]
    own_class: str | None = None  # the name of a user's class, if the method is not finestep's
    version: int = FORMAT_VERSION

    def write(self, path: str | os.PathLike[str]) -> None:
        """The file appears whole or not at all."""
        tensors = {key: np.array(tensor, order="C") for key, tensor in self.tensors.items()}
        metadata = {
            "finestep_format": str(self.version),
            "job": self.job,
            "method": self.method,
            "settings": json.dumps(self.settings, sort_keys=True),
        }
        if self.own_class is not None:
            metadata["own_class"] = self.own_class
        metadata["sha256"] = _checksum(metadata, tensors)
        try:
            with atomic_path(path) as scratch:
                scratch.write_bytes(safetensors.numpy.save(tensors, metadata))
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another path."
            ) from error

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> SavedModel:
        """A file of this format or of an earlier one. Nothing in it is executed."""
        if not Path(path).is_file():
            raise InputError(f"There is no model file {path}. Give a path that model.save() wrote.")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                if (version := int(metadata["finestep_format"])) <= FORMAT_VERSION:
                    tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
                    return cls._checked(version, metadata, tensors)
        except _FAULTS as error:
            raise InputError(
                f"{path} is damaged or is not a finestep model ({error}). Copy or fit it again."
            ) from error
        raise InputError(
            f"{path} has model format {version}, and this finestep reads up to {FORMAT_VERSION}. "
            "Upgrade finestep."
        )

    @classmethod
    def _checked(
        cls, version: int, metadata: dict[str, str], tensors: dict[str, Array]
    ) -> SavedModel:
        if metadata.pop("sha256", None) != _checksum(metadata, tensors):
            raise ValueError("its checksum is wrong")
        settings = json.loads(metadata["settings"])
        if version < 1 or not isinstance(settings, dict):
            raise ValueError("no release wrote such metadata")
        job = _job_in_format_1(metadata["method"], tensors) if version == 1 else metadata["job"]
        return cls(job, metadata["method"], settings, tensors, metadata.get("own_class"), version)


def _job_in_format_1(method: str, tensors: dict[str, Array]) -> str:
    """Format 1 named no job. Its upsamplers `auto` and `realistic` always held their weights."""
    fills = method in ("wgan", "previous_day") or (method in ("auto", "realistic") and not tensors)
    return "fill_gaps" if fills else "upsample"


def _checksum(metadata: dict[str, str], tensors: dict[str, Array]) -> str:
    digest = sha256(json.dumps(metadata, sort_keys=True).encode())
    for key, tensor in sorted(tensors.items()):
        digest.update(f"{key}{tensor.dtype.name}{tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
