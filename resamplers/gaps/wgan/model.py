"""A trained generator, run again and again on its own output until a gap is covered."""

from dataclasses import asdict
from functools import partial
from itertools import starmap
from typing import Any, Self

import numpy as np
import torch

from ...core.errors import InputError
from ...core.task import Array
from ...learning.training import History, check_arrays, from_arrays, seeded, to_arrays
from ...timeseries.clock import Step
from ...timeseries.conversion import Conversion
from ...timeseries.frames import title
from ..filler import Filler, GappySeries
from ..runs import Runs
from .networks import WganGenerator
from .settings import WganSettings
from .training import train_generator
from .windows import Levels, TrainingWindows


class Wgan(Filler):
    name = "wgan"
    trains_itself = True

    def __init__(self, generator: WganGenerator, step_s: float, losses: History) -> None:
        self.generator, self.step_s, self.losses = generator, step_s, losses

    @classmethod
    def learn(cls, all_series: list[GappySeries], **options: Any) -> Self:
        step_s = all_series[0].step_s
        parsed = WganSettings.of(step_s, options)
        windows = TrainingWindows(all_series, parsed)
        with seeded(all_series[0].seed), torch.enable_grad():
            generator, losses = train_generator(windows, parsed)
        return cls(generator, step_s, losses)

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        inside, ends = zip(*starmap(self.generate, series.one_by_one(gaps)), strict=True)
        return series.join(gaps, np.hstack(inside), np.hstack(ends))

    def generate(
        self, series: GappySeries, gaps: Runs, draws: int | None = None
    ) -> tuple[Array, Array]:
        """For one series, the mean of `draws` raw paths: in the gaps, and at their ends."""
        self._check(series)
        options, levels = self.generator.options, Levels.of(series)
        draws = draws or options.draws
        # A gap at the start borrows its past from the first day.
        lead = options.period * -(-(options.history + options.stride) // options.period)
        past = np.concatenate([np.resize(levels.values[: options.period], lead), levels.values])
        written, ends, paths, start = [], [], np.empty(0), -lead - 1
        for before, after in zip(gaps.start - 1, gaps.stop, strict=True):
            moment = before - (series.first + before) % options.stride
            if moment != start or after - start >= len(paths):  # gaps of one day share their paths
                start, history = moment, past[lead + moment - options.history : lead + moment]
                paths = self._continue(history, series, start, after - start + 1, draws)
            path = paths[before - start : after - start + 1]
            past[lead + before + 1 : lead + after] = path[1:-1]
            written.append(path[1:-1])
            ends.append(path[[0, -1]])
        inside, outside = np.concatenate(written).astype(float), np.array(ends, float).T
        return levels.low + levels.span * inside, levels.low + levels.span * outside

    def _continue(
        self, past: Array, series: GappySeries, start: int, steps: int, draws: int
    ) -> Array:
        """The mean of `draws` paths of at least `steps` that follow `past`."""
        options = self.generator.options
        history, parts = torch.tensor(past).expand(draws, -1), []
        for at in range(start, start + steps, options.horizon):
            noise = series.noise.normal(series.first + at, 1, draws * options.noise)
            with torch.no_grad():
                paths = self.generator(history, torch.tensor(noise).view(draws, -1))
            # Fed back unchecked, an overshoot would grow from round to round.
            history = paths[:, -options.history :].clip(0, 1)
            parts.append(paths.mean(0).numpy())
        return np.concatenate(parts)

    def _check(self, series: GappySeries) -> None:
        if series.step_s != self.step_s:
            own, given = (Step(round(each * 1e9)) for each in (self.step_s, series.step_s))
            raise InputError(
                f"This 'wgan' model was fitted at a step of {own}, and the data has {given}. "
                "Fit one at that step, or use method='auto'."
            )
        if series.values.shape[1] < self.generator.options.period:
            raise InputError(
                f"{title(series.names[0])} is shorter than the {self.generator.options.period} "
                "steps that 'wgan' needs as history. Use method='auto' or 'linear'."
            )

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        options, losses = asdict(self.generator.options), asdict(self.losses)
        settings = {"step_s": self.step_s, "options": options, "losses": losses}
        return settings, to_arrays(self.generator)

    @classmethod
    def restore(cls, settings: dict[str, Any], tensors: dict[str, Array]) -> Self:
        step_s = Conversion(float(settings["step_s"]), None, False).step_s
        build = partial(WganGenerator, WganSettings.of(step_s, settings["options"]))
        check_arrays(build, tensors)
        with seeded(0):
            generator = build()
        from_arrays(generator, tensors)
        return cls(generator, step_s, History(**settings["losses"]))
