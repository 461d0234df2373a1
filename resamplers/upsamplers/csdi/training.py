"""Training the denoiser on detail of one size, and finding the size that its draws need."""

import numpy as np
import torch
from torch import Tensor

from ...core.errors import InputError
from ...core.model import TrainingData
from ...core.task import Array, Task, cut
from ...learning.muon import muon
from ...learning.training import Objective, as_tensor, on_best_device, seeded, train
from ...learning.windows import end_to_end, hidden_ends, split_windows
from ...timeseries.conversion import Conversion
from .conditions import TRAITS, Description, describe, surroundings
from .network import Diffusion
from .settings import CsdiSettings
from .sizes import Gain

_SIZED_VALUES = 131_072  # fine values that a size is fitted on
_CHECKED_VALUES = 8192  # and that a check scores
_SIZE_STEPS = 400
# Draws that fall shorter than this are of a network that has not learnt, and no gain mends that.
_LARGEST_GAIN = 1.6
_LARGEST_DETAIL = 12  # in sizes; beyond it, one outlier would steer a whole batch


class Examples:
    """All series end to end, with the coarse values left out where no fine ones are measured."""

    def __init__(self, task: Task, fine: Array, window: int) -> None:
        self.conversion, self.window = Conversion(task.step_s, task.factor, task.instant), window
        series, length = task.values.shape
        self.fine = end_to_end(fine)
        self.values = np.where(np.isnan(self.fine).any(-1), np.nan, end_to_end(task.values))
        self.around = end_to_end(surroundings(task, 0, length))
        self.series = np.repeat(np.arange(series), length + 1)

    def at(self, positions: Array, hidden: Array | bool = False) -> tuple[Description, Array]:
        """The windows at these positions, and their true detail around the spline."""
        values = np.where(hidden, np.nan, self.values[positions])
        parts = values, self.around[positions], self.fine[positions]
        windows, around, truth = (cut(each, 0, self.window) for each in parts)
        described = describe(windows, around, self.conversion)
        return described, truth - described.guess

    def shaped(self, positions: Array, described: Description) -> Array:
        """Which intervals of those windows have detail to size. The contract keeps zeros zero."""
        is_zero = cut(self.values[positions], 0, self.window) == 0
        return (described.unit[..., 0] > 0) & np.isfinite(described.guess).all(-1) & ~is_zero


def train_diffusion(network: Diffusion, settings: CsdiSettings, data: TrainingData) -> Gain:
    """Train `network`, and return the gain of its draws."""
    assert data.fine is not None
    task, fine = data.task, data.fine
    examples = Examples(task, fine, settings.window)
    if (parts := split_windows(examples.values, settings.window)) is None:
        raise InputError(
            "`fine` is too short, too flat or too full of gaps for 'csdi' to learn from. "
            "Give a few days of it, or use 'realistic', which needs none."
        )
    training, held_out = parts
    window_values = settings.window * task.factor
    sample = training.spread(max(_SIZED_VALUES // window_values, 64))

    def loss(described: Description, detail: Array) -> Tensor:
        size = network.unit(described)
        scaled = (detail / np.where(size > 0, size, np.nan)).reshape(len(detail), -1)
        clipped = np.nan_to_num(scaled).clip(-_LARGEST_DETAIL, _LARGEST_DETAIL)
        return network.loss(*map(as_tensor, (clipped, described.conditions, ~np.isnan(scaled))))

    def random_loss() -> Tensor:
        hidden = hidden_ends(settings.batch, training.length)
        return loss(*examples.at(training.draw(settings.batch), hidden))

    def validate() -> float:
        with seeded(0):  # the same noise at every check
            return float(loss(*checked))

    checked = examples.at(held_out.spread(max(_CHECKED_VALUES // window_values, 16)))
    with seeded(data.seed), torch.enable_grad():
        described, detail = examples.at(sample)
        shaped = examples.shaped(sample, described)
        true_sizes = np.sqrt((detail[shaped] ** 2).mean(-1)) / described.unit[shaped, 0]
        if network.sizes is not None:
            network.sizes.learn(
                described.features[shaped], true_sizes, min(settings.steps, _SIZE_STEPS)
            )
        with on_best_device(network):
            optimiser = muon(network, network.layers.modules(), settings.learning_rate)
            objective = Objective("denoising", random_loss, optimiser, clip_norm=1)
            train(network, [objective], settings.steps, validate, description="Training csdi")
        noise = torch.randn(detail.shape).numpy()
    drawn = network.draw(noise, described, settings.visits)
    series = np.broadcast_to(examples.series[sample[:, :1]], shaped.shape)
    return _gain(*(each[shaped] for each in (described.features, detail, drawn, series)))


def _gain(features: Array, detail: Array, drawn: Array, series: Array) -> Gain:
    """What gives each series its true detail: a small network and a short sampler draw too little.

    Series weigh the same, whatever their size.
    """
    true_power, drawn_power = ((each**2).mean(-1) for each in (detail, drawn))
    totals = np.bincount(series, true_power + drawn_power)[series]
    true_power, drawn_power = true_power / totals, drawn_power / totals
    if true_power.sum() > _LARGEST_GAIN**2 * drawn_power.sum():
        return Gain.constant(1.0)
    return Gain.fit(features[:, :TRAITS], true_power, drawn_power)
