"""What can be set when a `wgan` is fitted."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from ...errors import InputError, check_choice, check_count

LONGEST_WINDOW = 20_000  # steps; five days by the minute are 7,200
LARGEST_SIZE = 100_000  # far above what trains, so that every saved model opens


@dataclass(frozen=True)
class Options:
    period: int  # steps in the cycle of the data: a day, or a week for steps over six hours
    history: int  # steps that the generator sees (the paper's m)
    horizon: int  # steps that it writes at once (k)
    stride: int  # steps between the moments from which it may start
    noise: int = 16
    summary: int = 16  # features of the history; more would learn a year's days by heart
    width: int = 128
    sigmoid: bool = False  # on the critic, as in equation 5; a plain Wasserstein critic has none
    penalty: float = 10.0  # λ
    generator_updates: int = 5  # on each batch
    critic_updates: int = 2
    generator_rate: float = 2e-4
    critic_rate: float = 2e-3
    batch: int = 64
    epochs: int | None = None  # passes over all windows
    batches: int | None = None  # in place of `epochs`; without either, the data's length decides
    draws: int = 32  # a fill is the mean of so many of the generator's paths

    @classmethod
    def parse(cls, step_s: float, given: dict[str, Any]) -> "Options":
        day = max(round(86_400 / step_s), 1)
        period = day if day >= 4 else 7 * day
        kinds = {field.name: field.type for field in fields(cls)}
        for name, value in given.items():
            check_choice("option", name, kinds)
            if kinds[name] is float:
                if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                    raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
            elif kinds[name] is bool:
                if value not in (True, False):
                    raise InputError(f"{name} must be True or False, not {value!r}.")
            elif value is not None or kinds[name] is int:
                check_count(name, value, 1)
        plain = {name: np.asarray(value).item() for name, value in given.items()}  # for JSON
        options = replace(cls(period, 2 * period, 3 * period, stride=period), **plain)
        if options.history >= options.horizon or options.horizon % options.stride:
            raise InputError(
                f"horizon ({options.horizon}) must exceed history ({options.history}), or the "
                f"generator could copy its input, and be a multiple of stride ({options.stride})."
            )
        for name in ("noise", "summary", "width", "draws"):
            if getattr(options, name) > LARGEST_SIZE:
                raise InputError(f"'wgan' takes {name} up to {LARGEST_SIZE:,}. Lower it.")
        if options.window > LONGEST_WINDOW:
            raise InputError(
                f"'wgan' would work on windows of {options.window:,} steps, and the limit is "
                f"{LONGEST_WINDOW:,}. Use method='auto', or downsample to a minute first."
            )
        return options

    @property
    def window(self) -> int:
        return self.history + self.horizon
