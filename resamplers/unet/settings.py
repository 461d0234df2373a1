"""The options of `fit("unet", ...)`."""

from dataclasses import dataclass
from typing import Any

from ..errors import check_choice, check_count
from ..learning.options import Sizes

ARCHITECTURES = ("dual", "plain", "self", "unetr", "unetr++")
SPLITS = ("stretches", "windows")
PAPER_LENGTH = 512  # fine steps in a window


@dataclass(frozen=True)
class Settings(Sizes):
    """`width` is that of the top level, and `layers` counts the halvings below it."""

    steps: int = 1500
    learning_rate: float = 6e-3
    window: int = 32
    width: int = 16
    architecture: str = "dual"
    literal: bool = False  # the paper's layers as they are, on the fine steps
    ripples: int = 0  # ever faster sines of each input, which help to learn by heart
    noise: float = 0.0  # on the scaled inputs in training, against learning by heart
    split: str = "stretches"  # what is held out; the paper's "windows" overlap the training ones

    def __post_init__(self) -> None:
        check_choice("architecture", self.architecture, ARCHITECTURES)
        check_choice("split", self.split, SPLITS)
        check_count("ripples", self.ripples)
        self.check("unet", {})  # the sizes, which the needs below work with
        multiple = 2 if self.literal else 2**self.layers
        needs = {
            "up to 8 ripples": self.ripples <= 8,
            "a noise from 0 to 1": isinstance(self.noise, int | float) and 0 <= self.noise <= 1,
            "True or False for literal": isinstance(self.literal, bool),
            "a number of steps": self.steps is not None,
            f"a window that {multiple} divides": self.window % multiple == 0,
            "a width of up to 4096 at the lowest level": self.width * 2**self.layers <= 4096,
        }
        self.check("unet", needs)

    @classmethod
    def of(cls, job: str, factor: int, preset: str = "default", **options: Any) -> "Settings":
        presets = {
            "default": _BY_JOB[job],
            "paper": _PAPER | {"window": max(PAPER_LENGTH // factor // 2 * 2, 4)},
        }
        check_choice("preset", preset, presets)
        cls.check_names("unet", options, "preset", "joint", "synthesise")
        return cls(**presets[preset] | options)


_BY_JOB: dict[str, dict[str, Any]] = {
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
