"""One network with its mode, run over a series."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ...core.task import Array, Task
from ...learning.training import History, as_tensor, check_arrays, from_arrays, seeded, to_arrays
from ...learning.windows import Windows, over_windows
from ...timeseries.conversion import Conversion
from .modes import MODES, Mode
from .network import Compact, Literal
from .settings import UnetSettings

LOOKAHEADS = (None, 1, 0)  # the look-aheads that have a trust of their own; 1 stands for any other
_BATCH_VALUES = 2**18  # in the widest layer, so that it stays in the processor's cache


class Predictor:
    """The mode's baseline, moved towards the network's answer as far as that has earned trust."""

    def __init__(self, mode: Mode, settings: UnetSettings, seed: int = 0) -> None:
        self.mode, self.settings = mode, settings
        self.factor = factor = mode.conversion.factor or 1
        self.blank = Task(np.zeros((mode.channels, 1)), factor, mode.conversion.step_s, range(1))
        inputs = mode.view(mode.inputs(self.blank, 0, 1)).features.shape[-1]
        with seeded(seed):
            network = Literal if settings.literal else Compact
            self.network = network(inputs, mode.outputs, factor, settings).eval()
        # How far each output goes from the baseline to the network's.
        self.trust = np.zeros((len(LOOKAHEADS), mode.outputs))
        # What training leaves for a benchmark to read. Neither is saved.
        self.curves, self.held_out = History(), Windows(np.empty(0, int), settings.window)

    def __call__(self, task: Task) -> Array:
        """(series or outputs, wanted, factor)."""
        baseline = self.mode.baseline(task)
        lookahead = None if task.lookahead is None else min(task.lookahead, 1)
        trust = self.trust[LOOKAHEADS.index(lookahead)]
        if not trust.any():
            return baseline
        change = self.over_windows(task) - (0 if self.mode.corrects else baseline)
        return baseline + trust[:, None, None] * np.nan_to_num(change)

    def over_windows(self, task: Task) -> Array:
        """The network's own answer, in the same shape."""
        mode, window = self.mode, self.settings.window

        def run(_: Array, inputs: Array) -> Array:
            answers = self.answer(inputs.swapaxes(1, 2), task.circular)
            return answers.reshape(len(inputs), window, -1)

        groups = mode.grouped(task.values)[..., 0]
        fine = over_windows(
            replace(task, values=groups, factor=mode.outputs * self.factor),
            window,
            run,
            lambda start, stop: mode.inputs(task, start, stop),
            blend=True,
            batch=self.batch,
        )
        fine = fine.reshape(*fine.shape[:2], -1, self.factor).swapaxes(1, 2)
        return fine.reshape(-1, *fine.shape[2:])

    @property
    def batch(self) -> int:
        """How many windows are answered at once."""
        settings = self.settings
        tokens = settings.window * (self.factor if settings.literal else 1)
        return max(_BATCH_VALUES // (tokens * 2 * settings.width), 1)

    @torch.no_grad()
    def answer(self, windows: Array, circular: bool = False) -> Array:
        """From the mode's inputs (windows, length, width) to (windows, length, outputs, factor)."""
        view = self.mode.view(windows, circular)
        fine = self.forward(view.features).cpu().numpy()
        return fine * view.unit[..., None] + np.asarray(view.level)[..., None]

    def forward(self, features: Array) -> Tensor:
        inputs = as_tensor(features)
        if self.network.training and self.settings.noise:
            inputs += self.settings.noise * torch.randn_like(inputs)
        fine = self.network(inputs)
        if not self.mode.corrects:
            return fine
        # Without what the contract would take away again.
        return fine - (fine[..., :1] if self.mode.conversion.instant else fine.mean(-1, True))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        mode = self.mode
        settings = {"job": mode.name, "channels": mode.channels, "settings": asdict(self.settings)}
        tensors = prefixed("network", to_arrays(self.network)) | prefixed("job", mode.tensors)
        return settings, tensors | {"trust": self.trust}

    @classmethod
    def restore(
        cls, conversion: Conversion, settings: dict[str, Any], tensors: dict[str, Array]
    ) -> Self:
        if not 1 <= settings["channels"] <= max(map(np.size, tensors.values())):
            raise ValueError("its tensors do not fit its channels")
        mode = MODES[settings["job"]](conversion, settings["channels"], under("job", tensors))
        own, weights = UnetSettings(**settings["settings"]), under("network", tensors)
        check_arrays(lambda: cls(mode, own).network, weights)
        predictor = cls(mode, own)
        from_arrays(predictor.network, weights)
        predictor.trust = tensors["trust"].reshape(predictor.trust.shape)
        mode.baseline(predictor.blank)  # its tensors fit as well
        return predictor


def prefixed(prefix: str, tensors: dict[str, Array]) -> dict[str, Array]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: dict[str, Array]) -> dict[str, Array]:
    return {
        name.removeprefix(f"{prefix}/"): tensor
        for name, tensor in tensors.items()
        if name.startswith(f"{prefix}/")
    }
