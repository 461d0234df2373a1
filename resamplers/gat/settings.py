"""The options of `fit("gat", ...)`."""

from dataclasses import dataclass, fields
from typing import Any

from ..errors import InputError, check_choice, check_count

ATTENTIONS = ("SELF", "CONV", "S+C", "S_C")
RECIPES = ("restore", "paper")


@dataclass(frozen=True)
class Settings:
    recipe: str = "restore"
    attention: str = "S_C"
    phases: int = 3  # stop after this one
    steps: int | None = None  # of the first phase; by the amount of data, if None
    later_share: float = 0.12  # of those steps, for each later phase
    batch: int = 32
    learning_rate: float = 4e-3
    window: int = 24
    width: int = 24
    heads: int = 2
    layers: int = 1
    dropout: float = 0.0

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, RECIPES)
        check_choice("attention", self.attention, ATTENTIONS)
        for name in ("phases", "batch", "width", "heads", "layers"):
            check_count(name, getattr(self, name), 1)
        check_count("window", self.window, 4)
        check_count("steps", self.steps or 0)
        needs = {
            "phases up to 3": self.phases <= 3,
            "an even width that the heads divide": self.width % 2 == self.width % self.heads == 0,
            "a width, window and batch up to 2048": max(self.width, self.window, self.batch)
            <= 2048,
            "up to 32 layers": self.layers <= 32,
            "a dropout from 0 to below 1": 0 <= self.dropout < 1,
            "a learning_rate and a later_share above 0": min(self.learning_rate, self.later_share)
            > 0,
        }
        if unmet := [need for need, met in needs.items() if not met]:
            raise InputError(f"'gat' needs {' and '.join(unmet)}. Correct its options.")

    @classmethod
    def of(cls, preset: str = "default", **options: Any) -> "Settings":
        check_choice("preset", preset, PRESETS)
        for name in options:
            check_choice("option of 'gat'", name, ["preset", *(f.name for f in fields(cls))])
        return cls(**PRESETS[preset] | options)


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "recipe": "paper",
        "later_share": 1.0,
        "batch": 16,
        "learning_rate": 2e-4,
        "window": 25,
        "width": 128,
        "heads": 4,
        "layers": 3,
        "dropout": 0.1,
    },
}
