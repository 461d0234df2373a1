"""The options that all learned methods have, and checking them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from ..errors import InputError, check_choice, check_count

_LARGEST = {"layers": 32}


@dataclass(frozen=True)
class Sizes:
    """A method's settings add to these, and name the ones whose default differs."""

    steps: int | None = None  # of training; by the job, if None
    batch: int = 32
    learning_rate: float = 4e-3
    window: int = 24  # coarse values
    width: int = 32
    heads: int = 2
    layers: int = 2

    @classmethod
    def check_names(cls, method: str, given: Mapping[str, Any], *more: str) -> None:
        for name in given:
            check_choice(f"option of {method!r}", name, [*more, *(f.name for f in fields(cls))])

    def check(self, method: str, needs: Mapping[str, bool]) -> None:
        """The sizes, and `needs`, whose keys say what is needed."""
        for name in ("batch", "window", "width", "heads", "layers"):
            check_count(name, getattr(self, name), 4 if name == "window" else 1)
            if getattr(self, name) > (largest := _LARGEST.get(name, 2048)):
                raise InputError(f"{method!r} takes {name} up to {largest}. Lower it.")
        check_count("steps", self.steps or 0)
        rate = self.learning_rate
        needs = {
            **needs,
            "an even width that the heads divide": self.width % 2 == self.width % self.heads == 0,
            "a learning_rate above 0": isinstance(rate, int | float) and rate > 0,
        }
        if unmet := [need for need, met in needs.items() if not met]:
            raise InputError(f"{method!r} needs {' and '.join(unmet)}. Correct its options.")
