"""The job that a model was fitted for."""

from dataclasses import dataclass

from .clock import Step
from .errors import InputError


@dataclass(frozen=True)
class Purpose:
    step_s: float
    factor: int | None  # None where any will do
    instant: bool

    def check(self, name: str, step_s: float, factor: int, instant: bool) -> None:
        asked = Purpose(step_s, factor if self.factor else None, instant)
        if asked != self:
            raise InputError(
                f"This {name!r} model was fitted for {self}, and is asked for {asked}. "
                "Fit another one for this job."
            )

    def __str__(self) -> str:
        what = "samples" if self.instant else "intervals"
        parts = f" in {self.factor} parts" if self.factor else ""
        return f"{what} of {Step(round(self.step_s * 1e9))}{parts}"
