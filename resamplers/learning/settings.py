"""The settings of the methods that train, and the one place that checks them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from ..core.errors import InputError, check_choice, check_count


def count(default: Any, least: int = 1, most: float = math.inf) -> Any:
    """A setting that is a whole number in this range, or None where its type allows that."""
    return field(default=default, metadata={"least": least, "most": most})


def choice(default: str, choices: tuple[str, ...]) -> Any:
    """A setting that is one of these names."""
    return field(default=default, metadata={"choices": choices})


@dataclass(frozen=True)
class Settings:
    """Each field is checked by its type and range, and `needs` says what must hold between them."""

    method: ClassVar[str]
    other_options: ClassVar[tuple[str, ...]] = ()  # that `fit` takes for this method

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if not (value is None and setting.type == int | None):
                self._check(setting.name, value, setting.type, self._limits(setting.name))
                object.__setattr__(self, setting.name, np.asarray(value).item())  # for JSON
        if unmet := [need for need, met in self.needs().items() if not met]:
            raise InputError(f"{self.method!r} needs {' and '.join(unmet)}. Correct its options.")

    def needs(self) -> dict[str, bool]:
        """What must hold, in words that follow "needs", and whether it does."""
        return {}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Refuses a name that is no setting, and suggests the nearest."""
        known = [*cls.other_options, *(setting.name for setting in fields(cls))]
        for name in options:
            check_choice(f"option of {cls.method!r}", name, known)
        return cls(**options)

    @classmethod
    def _limits(cls, name: str) -> Mapping[str, Any]:
        """A subclass that only changes a setting's default keeps its range."""
        declared = (getattr(each, "__dataclass_fields__", {}).get(name) for each in cls.__mro__)
        return next((setting.metadata for setting in declared if setting and setting.metadata), {})

    def _check(self, name: str, value: Any, its_type: Any, limits: Mapping[str, Any]) -> None:
        if its_type is str:
            check_choice(name, value, limits["choices"])
        elif its_type is bool:
            if value not in (True, False):
                raise InputError(f"{name} must be True or False, not {value!r}.")
        elif its_type is float:
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
        else:
            check_count(name, value, limits.get("least", 1))
            if value > limits.get("most", math.inf):
                raise InputError(
                    f"{self.method!r} takes {name} up to {limits['most']:,}. Lower it."
                )


LARGEST_SIZE = 2048


@dataclass(frozen=True)
class AttentionSettings(Settings):
    """What `gat`, `unet` and `csdi` have in common. Each names the defaults that differ."""

    steps: int | None = count(None, least=0)  # of training; by the data's length, if None
    batch: int = count(32, most=LARGEST_SIZE)
    learning_rate: float = 4e-3
    window: int = count(24, least=4, most=LARGEST_SIZE)  # coarse values
    width: int = count(32, most=LARGEST_SIZE)
    heads: int = count(2, most=LARGEST_SIZE)
    layers: int = count(2, most=32)

    def needs(self) -> dict[str, bool]:
        return {
            "an even width that the heads divide": self.width % 2 == self.width % self.heads == 0,
            "a learning_rate above 0": self.learning_rate > 0,
        }
