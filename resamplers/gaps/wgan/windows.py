"""A series as the networks see it, and its known stretches as training windows."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...core.errors import InputError
from ...core.task import Array
from ...timeseries.frames import title
from ..baselines import other_day
from ..filler import DAY_S, GappySeries
from ..runs import interpolate
from .settings import WganSettings

FEWEST_WINDOWS = 3


@dataclass(frozen=True)
class Levels:
    """A series between about 0 and 1, which is what the generator's leaky ReLU can write."""

    values: Array  # with a stand-in at each gap, so that every moment has a history
    low: float
    span: float  # negative where generation is negative

    @classmethod
    def of(cls, series: GappySeries) -> Levels:
        known = series.values[~np.isnan(series.values)]
        low, high = np.quantile(known, [0, 0.995] if known.max() >= -known.min() else [1, 0.005])
        span = high - low or np.ptp(known) or 1.0
        values = interpolate(np.where(np.isnan(series.values), other_day(series), series.values))
        return cls(((values[0] - low) / span).astype(np.float32), low, span)


class TrainingWindows:
    """The windows of some series that are at least half known, both before and after the start."""

    def __init__(self, all_series: list[GappySeries], options: WganSettings) -> None:
        offsets = np.cumsum([0, *(series.values.size for series in all_series)])
        starts = [_starts(series, options) for series in all_series]
        self.starts = torch.tensor(
            np.concatenate([*map(np.add, starts, offsets[:-1], strict=True)])
        )
        if len(self.starts) < FEWEST_WINDOWS * options.period // options.stride:
            days = (options.window + FEWEST_WINDOWS * options.period) * all_series[0].step_s / DAY_S
            raise InputError(
                f"{title(all_series[0].names[0])} has too little known data for 'wgan' to learn "
                f"from: it needs about {days:.3g} days with few gaps. "
                "Use method='auto' or 'linear'."
            )
        levels = np.concatenate([Levels.of(series).values for series in all_series])
        known = np.concatenate([~np.isnan(series.values[0]) for series in all_series])
        self.values = torch.tensor(levels).unfold(0, options.window, 1)
        self.known = torch.tensor(known).unfold(0, options.window, 1)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: Tensor) -> tuple[Tensor, Tensor]:
        return self.values[self.starts[which]], self.known[self.starts[which]]


def _starts(series: GappySeries, options: WganSettings) -> Array:
    """Where the usable windows begin. Their horizons begin on the clock's multiples of stride."""
    size, known = series.values.size, ~np.isnan(series.values[0])
    first = -(series.first + options.history) % options.stride
    starts = np.arange(first, size - options.window + 1, options.stride)
    counts = np.cumulative_sum(known, include_initial=True)
    middle = counts[starts + options.history]
    before = (middle - counts[starts]) / options.history
    after = (counts[starts + options.window] - middle) / options.horizon
    return starts[np.minimum(before, after) >= 0.5]
