"""What can be set when a `wgan` is fitted."""

from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError
from ...learning.settings import Settings, count
from ..filler import DAY_S

LONGEST_WINDOW = 20_000  # steps; five days by the minute are 7,200
LARGEST_SIZE = 100_000  # far above what trains, so that every saved model opens


@dataclass(frozen=True)
class WganSettings(Settings):
    method = "wgan"

    period: int  # steps in the cycle of the data: a day, or a week for steps over six hours
    history: int  # steps that the generator sees (the paper's m)
    horizon: int  # steps that it writes at once (k)
    stride: int  # steps between the moments from which it may start
    noise: int = count(16, most=LARGEST_SIZE)
    # Features of the history. More would learn a year's days by heart.
    summary: int = count(16, most=LARGEST_SIZE)
    width: int = count(128, most=LARGEST_SIZE)
    sigmoid: bool = False  # on the critic, as in equation 5; a plain Wasserstein critic has none
    penalty: float = 10.0  # λ
    generator_updates: int = 5  # on each batch
    critic_updates: int = 2
    generator_rate: float = 2e-4
    critic_rate: float = 2e-3
    batch: int = 64
    epochs: int | None = None  # passes over all windows
    batches: int | None = None  # in place of `epochs`; without either, the data's length decides
    draws: int = count(32, most=LARGEST_SIZE)  # a fill is the mean of so many paths

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.history >= self.horizon or self.horizon % self.stride:
            raise InputError(
                f"horizon ({self.horizon}) must exceed history ({self.history}), or the "
                f"generator could copy its input, and be a multiple of stride ({self.stride})."
            )
        if self.window > LONGEST_WINDOW:
            raise InputError(
                f"'wgan' would work on windows of {self.window:,} steps, and the limit is "
                f"{LONGEST_WINDOW:,}. Use method='auto', or downsample to a minute first."
            )

    @classmethod
    def of(cls, step_s: float, options: dict[str, Any]) -> WganSettings:
        """The lengths that the options leave open follow from the data's step."""
        day = max(round(DAY_S / step_s), 1)
        period = day if day >= 4 else 7 * day
        lengths = {"period": period, "history": 2 * period, "horizon": 3 * period, "stride": period}
        return cls.from_options(lengths | options)

    @property
    def window(self) -> int:
        return self.history + self.horizon
