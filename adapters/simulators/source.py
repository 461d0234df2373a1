"""A source that plays lists of values, and can tell their future."""

from collections.abc import Sequence
from typing import Any, ClassVar

from finestep.resamplers import InputError

from .base import Inputs, Stepped


class ProfileSource(Stepped):
    """`value` at every step, and as `forecast` the values from this step on.

    The forecast is sent once and whole, or at every step if it has a `horizon`.
    """

    models: ClassVar = {
        "Profile": {
            "params": ["values", "horizon"],
            "attrs": ["value", "forecast"],
            "non-persistent": ["forecast"],
        }
    }
    extra: ClassVar = {"type": "hybrid"}

    def set_up(self) -> None:
        self._profiles: dict[str, tuple[list[Any], int | None]] = {}

    def add(self, eid: str, model: str, values: Sequence[Any], horizon: int | None = None) -> None:
        self._profiles[eid] = (list(values), horizon)

    def advance(self, step: int, inputs: Inputs) -> None:
        for eid, (values, horizon) in self._profiles.items():
            if step >= len(values):
                raise InputError(f"{eid} has only {len(values)} values. End the world earlier.")
            self.outputs[eid] = {"value": values[step]}
            if horizon or step == 0:
                self.outputs[eid]["forecast"] = values[step : step + (horizon or len(values))]


class SteadyProfileSource(ProfileSource):
    """As a time-based simulator, behind which `connect` takes an interval's steps in one go.

    Such a simulator must always send, so its `forecast` is None where it has no new one.
    """

    models: ClassVar = {
        "Profile": {"params": ["values", "horizon"], "attrs": ["value", "forecast"]}
    }
    extra: ClassVar = {}

    def advance(self, step: int, inputs: Inputs) -> None:
        super().advance(step, inputs)
        for sent in self.outputs.values():
            sent.setdefault("forecast", None)
