"""The options of `fit("unet", ...)`."""

from dataclasses import dataclass
from typing import Any

from ...core.errors import check_choice
from ...learning.settings import AttentionSettings, choice, count

ARCHITECTURES = ("dual", "plain", "self", "unetr", "unetr++")
SPLITS = ("stretches", "windows")
PAPER_LENGTH = 512  # fine steps in a window


@dataclass(frozen=True)
class UnetSettings(AttentionSettings):
    """`width` is that of the top level, and `layers` counts the halvings below it."""

    method = "unet"
    other_options = ("preset", "joint", "synthesise")

    steps: int = 1500
    learning_rate: float = 6e-3
    window: int = 32
    width: int = 16
    architecture: str = choice("dual", ARCHITECTURES)
    literal: bool = False  # the paper's layers on the fine steps, its Adam and its schedule
    # Ever faster sines of each input, which help to learn by heart.
    ripples: int = count(0, least=0, most=8)
    noise: float = 0.0  # on the scaled inputs in training, against learning by heart
    # What is held out. The paper's "windows" overlap the training ones.
    split: str = choice("stretches", SPLITS)

    def needs(self) -> dict[str, bool]:
        multiple = 2 if self.literal else 2**self.layers
        return super().needs() | {
            "a noise from 0 to 1": self.noise <= 1,
            f"a window that {multiple} divides": self.window % multiple == 0,
            "a width of up to 4096 at the lowest level": self.width * 2**self.layers <= 4096,
        }

    @classmethod
    def of(cls, mode: str, factor: int, preset: str = "default", **options: Any) -> UnetSettings:
        presets = {
            "default": _BY_MODE[mode],
            "paper": _PAPER | {"window": max(PAPER_LENGTH // factor // 2 * 2, 4)},
        }
        check_choice("preset", preset, presets)
        return cls.from_options(presets[preset] | options)


_BY_MODE: dict[str, dict[str, Any]] = {
    "series": {"steps": 800, "learning_rate": 4e-3, "noise": 0.3},
    "signals": {"window": 16, "width": 32},
    "synthesis": {"window": 64, "width": 24, "batch": 16},
}
_PAPER: dict[str, Any] = {
    "literal": True,
    "width": 64,
    "layers": 4,
    "heads": 1,
    "batch": 256,
    "learning_rate": 2e-4,
    "steps": 43_800,  # 200 passes over the paper's 56,072 vehicle windows
}
