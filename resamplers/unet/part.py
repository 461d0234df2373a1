"""One network with its job, run over a series."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..learning.training import History, as_tensor, check_arrays, from_arrays, seeded, to_arrays
from ..learning.windows import Windows, over_windows
from ..purpose import Purpose
from ..task import Array, Task
from .jobs import JOBS, Job
from .network import Compact, Literal
from .settings import Settings

SIGHTS = (None, 1, 0)  # the look-aheads that have a trust of their own; 1 stands for any other
_BATCH_VALUES = 2**18  # in the widest layer, so that it stays in the processor's cache


class Part:
    def __init__(self, job: Job, settings: Settings, seed: int = 0) -> None:
        self.job, self.settings = job, settings
        self.factor = factor = job.purpose.factor or 1
        self.blank = Task(np.zeros((job.channels, 1)), factor, job.purpose.step_s, range(1))
        inputs = job.view(job.inputs(self.blank, 0, 1)).features.shape[-1]
        with seeded(seed):
            network = Literal if settings.literal else Compact
            self.network = network(inputs, job.outputs, factor, settings).eval()
        # How far each output goes from the safe answer to the network's.
        self.trust = np.zeros((len(SIGHTS), job.outputs))
        # What training leaves for a benchmark to read. Neither is saved.
        self.curves, self.held_out = History(), Windows(np.empty(0, int), settings.window)

    def __call__(self, task: Task) -> Array:
        """(series or outputs, wanted, factor)."""
        safe = self.job.safe(task)
        trust = self.trust[SIGHTS.index(task.lookahead and 1)]
        if not trust.any():
            return safe
        change = self.over_windows(task) - (0 if self.job.corrects else safe)
        return safe + trust[:, None, None] * np.nan_to_num(change)

    def over_windows(self, task: Task) -> Array:
        """The network's own answer, in the same shape."""
        job, window = self.job, self.settings.window

        def run(_: Array, inputs: Array) -> Array:
            return self.answer(inputs.swapaxes(1, 2), task.circular).reshape(
                len(inputs), window, -1
            )

        groups = job.grouped(task.values)[..., 0]
        fine = over_windows(
            replace(task, values=groups, factor=job.outputs * self.factor),
            window,
            run,
            lambda start, stop: job.inputs(task, start, stop),
            blend=True,
            batch=self.batch,
        )
        fine = fine.reshape(*fine.shape[:2], -1, self.factor).swapaxes(1, 2)
        return fine.reshape(-1, *fine.shape[2:])

    @property
    def batch(self) -> int:
        settings = self.settings
        tokens = settings.window * (self.factor if settings.literal else 1)
        return max(_BATCH_VALUES // (tokens * 2 * settings.width), 1)

    @torch.no_grad()
    def answer(self, windows: Array, circular: bool = False) -> Array:
        """From the job's inputs (windows, length, width) to (windows, length, outputs, factor)."""
        view = self.job.view(windows, circular)
        fine = self.forward(view.features).cpu().numpy()
        return fine * view.unit[..., None] + np.asarray(view.level)[..., None]

    def forward(self, features: Array) -> Tensor:
        inputs = as_tensor(features)
        if self.network.training and self.settings.noise:
            inputs += self.settings.noise * torch.randn_like(inputs)
        fine = self.network(inputs)
        if not self.job.corrects:
            return fine
        # Without what the contract would take away again.
        return fine - (fine[..., :1] if self.job.purpose.instant else fine.mean(-1, True))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        job = self.job
        settings = {"job": job.name, "channels": job.channels, "settings": asdict(self.settings)}
        tensors = prefixed("network", to_arrays(self.network)) | prefixed("job", job.tensors)
        return settings, tensors | {"trust": self.trust}

    @classmethod
    def restore(cls, purpose: Purpose, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        if not 1 <= settings["channels"] <= max(map(np.size, tensors.values())):
            raise ValueError("its tensors do not fit its channels")
        job = JOBS[settings["job"]](purpose, settings["channels"], under("job", tensors))
        own, weights = Settings(**settings["settings"]), under("network", tensors)
        check_arrays(lambda: cls(job, own).network, weights)
        part = cls(job, own)
        from_arrays(part.network, weights)
        part.trust = tensors["trust"].reshape(part.trust.shape)
        job.safe(part.blank)  # its tensors fit as well
        return part


def prefixed(prefix: str, tensors: dict[str, Array]) -> dict[str, Array]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: dict[str, Array]) -> dict[str, Array]:
    return {
        name.removeprefix(f"{prefix}/"): tensor
        for name, tensor in tensors.items()
        if name.startswith(f"{prefix}/")
    }
