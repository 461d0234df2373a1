"""The part of mosaik's API that is the same in all of these simulators."""

from typing import Any, ClassVar

import mosaik_api_v3

Inputs = dict[str, dict[str, dict[str, Any]]]


class Stepped(mosaik_api_v3.Simulator):
    """Steps every `step_size`. `advance` fills `outputs`, by entity and attribute."""

    models: ClassVar[dict[str, dict[str, Any]]]
    extra: ClassVar[dict[str, Any]] = {}  # of mosaik's meta

    def __init__(self) -> None:
        models = {
            name: {"public": True, "params": [], **model} for name, model in self.models.items()
        }
        meta: Any = {"api_version": "3.0", "type": "time-based", "models": models, **self.extra}
        super().__init__(meta)
        self.outputs: dict[str, dict[str, Any]] = {}

    def init(
        self, sid: str, time_resolution: float = 1.0, step_size: int = 900, **params: Any
    ) -> Any:
        self.step_size, self.step_h = step_size, step_size * time_resolution / 3600
        self.set_up(**params)
        return self.meta

    def create(self, num: int, model: str, **params: Any) -> Any:
        eids = [f"{model}-{len(self.outputs) + i}" for i in range(num)]
        for eid in eids:
            self.outputs[eid] = {}
            self.add(eid, model, **params)
        return [{"eid": eid, "type": model} for eid in eids]

    def step(self, time: int, inputs: Inputs, max_advance: int) -> int:
        self.advance(time // self.step_size, inputs)
        return time + self.step_size

    def get_data(self, outputs: dict[str, list[str]]) -> Any:
        return {eid: self.outputs[eid] for eid in outputs}

    def set_up(self, *args: Any, **params: Any) -> None:
        """Take the parameters of `world.start`."""

    def add(self, eid: str, model: str, *args: Any, **params: Any) -> None:
        """Take a new entity's parameters."""

    def advance(self, step: int, inputs: Inputs) -> None:
        """Put a fresh dictionary in `outputs` for each entity: mosaik keeps the old ones."""
        raise NotImplementedError


def total(inputs: Inputs, eid: str, attr: str) -> Any:
    """The sum over an input's sources; 0 if it has none."""
    return sum(inputs[eid].get(attr, {}).values()) if eid in inputs else 0.0
