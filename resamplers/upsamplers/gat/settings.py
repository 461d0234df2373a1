"""The options of `fit("gat", ...)`."""

from dataclasses import dataclass
from typing import Any

from ...core.errors import check_choice
from ...learning.settings import AttentionSettings, choice
from .losses import READINGS

ATTENTIONS = ("SELF", "CONV", "S+C", "S_C")


@dataclass(frozen=True)
class GatSettings(AttentionSettings):
    method = "gat"
    other_options = ("preset", "checkpoint")

    width: int = 24
    layers: int = 1
    recipe: str = choice("restore", ("restore", "paper"))
    attention: str = choice("S_C", ATTENTIONS)
    phases: int = 3  # stop after this one
    later_share: float = 0.12  # of the first phase's steps and learning rate, for each later one
    learned_weights: bool = False  # of the losses
    feature_matching: bool = True  # else the plain adversarial loss
    decoder_attention: bool = False  # among the fine values, beside that to the coarse ones
    dropout: float = 0.0
    output: str = choice("shapes", ("shapes", "free"))  # weights of four shapes, or any value
    fade_in_noise: bool = True  # the correction of "restore", where coarse means look like noise
    fade_in_cycles: bool = True  # the same, where samples repeat every few steps
    reading: str = choice("code", tuple(READINGS))  # of the paper's losses, for samples
    early_stop: bool = True  # the paper's phase 3 is kept only if it beats phase 2's loss
    guarded: bool = False  # the paper's correction counts only as far as it restores the data
    # The step at which the discriminator sees the output of the paper's recipe.
    judged_at: str = choice("coarse", ("coarse", "fine"))

    def needs(self) -> dict[str, bool]:
        return super().needs() | {
            "1, 2 or 3 phases": self.phases in (1, 2, 3),
            "a dropout from 0 to below 1": self.dropout < 1,
            "a later_share above 0": self.later_share > 0,
        }

    @classmethod
    def of(cls, preset: str = "default", **options: Any) -> GatSettings:
        check_choice("preset", preset, PRESETS)
        by_recipe = _PAPER_RECIPE if (PRESETS[preset] | options).get("recipe") == "paper" else {}
        return cls.from_options(by_recipe | PRESETS[preset] | options)


_PAPER_RECIPE: dict[str, Any] = {"later_share": 1.0, "learned_weights": True, "output": "free"}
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
