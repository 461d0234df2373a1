"""The conversion that a model was fitted for: from which step, into how many parts."""

from dataclasses import dataclass

from ..core.errors import InputError, check_count
from .clock import MAX_FACTOR, Step


@dataclass(frozen=True)
class Conversion:
    step_s: float
    factor: int | None  # None where any will do
    instant: bool

    def __post_init__(self) -> None:
        factor = 1 if self.factor is None else self.factor
        check_count("factor", factor, 1)
        if not (0 < self.step_s < 1e10 and factor <= MAX_FACTOR and type(self.instant) is bool):
            raise InputError(f"{self!r} is no conversion that a model can have. Check the steps.")

    def check(self, name: str, step_s: float, factor: int, instant: bool) -> None:
        asked = Conversion(step_s, factor if self.factor else None, instant)
        if asked != self:
            raise InputError(
                f"This {name!r} model was fitted for {self}, and is asked for {asked}. "
                "Fit another one for this job."
            )

    def __str__(self) -> str:
        what = "samples" if self.instant else "intervals"
        parts = f" in {self.factor} parts" if self.factor else ""
        return f"{what} of {Step(round(self.step_s * 1e9))}{parts}"
