"""The options of `fit("csdi", ...)`."""

from dataclasses import dataclass

from ...learning.settings import AttentionSettings, count

NOISE_STEPS = 50


@dataclass(frozen=True)
class CsdiSettings(AttentionSettings):
    method = "csdi"

    steps: int = 700
    learning_rate: float = 8e-3
    window: int = 8
    visits: int = count(8, most=NOISE_STEPS)  # of the noise steps, when drawing
    scales_each: bool = True  # series and interval, before the denoiser sees its detail
    shares_noise: bool = True  # between columns, as far as their coarse values show it
