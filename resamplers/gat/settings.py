"""The options of `fit("gat", ...)`."""

from dataclasses import dataclass
from typing import Any

from ..errors import check_choice
from ..learning.options import Sizes

ATTENTIONS = ("SELF", "CONV", "S+C", "S_C")
RECIPES = ("restore", "paper")
# Checkpoints are keyed by the settings as text, so this order stays.
_ORDER = (
    "recipe attention phases steps later_share learned_weights feature_matching batch "
    "learning_rate window width heads layers decoder_attention dropout"
)


@dataclass(frozen=True)
class Settings(Sizes):
    width: int = 24
    layers: int = 1
    recipe: str = "restore"
    attention: str = "S_C"
    phases: int = 3  # stop after this one
    later_share: float = 0.12  # of the first phase's steps and learning rate, for each later one
    learned_weights: bool = False  # of the losses
    feature_matching: bool = True  # else the plain adversarial loss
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
        self.check("gat", needs)

    def __repr__(self) -> str:
        return (
            f"Settings({', '.join(f'{name}={getattr(self, name)!r}' for name in _ORDER.split())})"
        )

    @classmethod
    def of(cls, preset: str = "default", **options: Any) -> "Settings":
        check_choice("preset", preset, PRESETS)
        cls.check_names("gat", options, "preset", "checkpoint")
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
