"""Seeing, and changing, what mosaik gives a simulator and what it takes from it."""

from collections.abc import Awaitable, Callable
from typing import Any

from .simulators.base import Inputs

Outputs = dict[str, Any]  # by entity and attribute, and perhaps "time"


class Tap:
    """Sits between mosaik's scheduler and one simulator, in whichever process that runs.

    Attributes:
        time: That of the simulator's latest step; -1 before the first.
        due: The step that it has asked for, or None. During a step, the one before asked for it.
        before_start: Awaited before the first step.
        rewriters: Each gets the time and the inputs of a step, and may change those.
        input_watchers: Each gets the same, as the simulator will.
        output_watchers: Each gets the time and the outputs that follow a step.
    """

    def __init__(self, sid: str, meta: Any) -> None:
        self.sid, self.meta = sid, meta
        self.time = -1
        self.due: int | None = None
        self.before_start: list[Callable[[], Awaitable[None]]] = []
        self.rewriters: list[Callable[[int, Inputs], None]] = []
        self.input_watchers: list[Callable[[int, Inputs], None]] = []
        self.output_watchers: list[Callable[[int, Outputs], None]] = []
        self._outputs_follow = False

    @property
    def time_based(self) -> bool:
        return self.meta["type"] == "time-based"

    @property
    def is_resampler(self) -> bool:
        return "all_values" in self.meta["models"].get("Series", {}).get("attrs", ())

    async def before_step(self, time: int, inputs: Inputs) -> Inputs:
        """The inputs that the simulator gets."""
        while self.before_start:
            await self.before_start.pop(0)()
        self.time = time
        if self.rewriters:
            # mosaik keeps some of these dictionaries for the next step.
            inputs = {
                eid: {attr: port.copy() for attr, port in ports.items()}
                for eid, ports in inputs.items()
            }
        for listener in (*self.rewriters, *self.input_watchers):
            listener(time, inputs)
        return inputs

    def after_step(self, due: int | None) -> None:
        self.due, self._outputs_follow = due, True

    def after_get_data(self, outputs: Outputs) -> None:
        # Scripts and other simulators can ask for data too, and that goes down no link.
        if self._outputs_follow:
            self._outputs_follow = False
            time = outputs.get("time")  # mosaik 3.2 lets a None pass
            for watcher in self.output_watchers:
                watcher(self.time if time is None else time, outputs)
