"""The options of `fit("gat", ...)`."""

from dataclasses import dataclass
from typing import Any

from ..errors import check_choice
from ..learning.options import check_names, check_sizes

ATTENTIONS = ("SELF", "CONV", "S+C", "S_C")
RECIPES = ("restore", "paper")


@dataclass(frozen=True)
class Settings:
    recipe: str = "restore"
    attention: str = "S_C"
    phases: int = 3  # stop after this one
    steps: int | None = None  # of the first phase; by the amount of data, if None
    later_share: float = 0.12  # of those steps, and of the learning rate, for each later phase
    learned_weights: bool = False  # of the losses
    feature_matching: bool = True  # else the plain adversarial loss
    batch: int = 32
    learning_rate: float = 4e-3
    window: int = 24
    width: int = 24
    heads: int = 2
    layers: int = 1
    decoder_attention: bool = False  # among the fine values, beside that to the coarse ones
    dropout: float = 0.0

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, RECIPES)
        check_choice("attention", self.attention, ATTENTIONS)
        needs = {
            "1, 2 or 3 phases": self.phases in (1, 2, 3),
            "a dropout from 0 to below 1": 0 <= self.dropout < 1,
            "a later_share above 0": self.later_share > 0,
        }
        check_sizes("gat", self, needs)

    @classmethod
    def of(cls, preset: str = "default", **options: Any) -> "Settings":
        check_choice("preset", preset, PRESETS)
        check_names("gat", cls, options, "preset", "checkpoint")
        by_recipe = _PAPER_RECIPE if (PRESETS[preset] | options).get("recipe") == "paper" else {}
        return cls(**by_recipe | PRESETS[preset] | options)


_PAPER_RECIPE: dict[str, Any] = {"later_share": 1.0, "learned_weights": True}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "recipe": "paper",
        "batch": 16,
        "learning_rate": 2e-4,
        "window": 25,
        "width": 128,
        "heads": 4,
        "layers": 3,
        "decoder_attention": True,
        "dropout": 0.1,
    },
}
