"""From a Resampler to its destination: all links at once, under the ids of their sources."""

import asyncio
from collections import deque
from collections.abc import Iterable
from typing import Any

from mosaik.scenario import Entity

from .. import mosaik_internals as internals
from ..simulators.base import Inputs
from ..tap import Outputs


class Handover:
    """Writes what a Resampler sends into the inputs of one simulator.

    One connection, from the first Series entity, makes mosaik keep the order of the two. It brings
    the values of all entities, so that mosaik need not look after each.

    Args:
        series: The Resampler's first entity.
        receiver: Its destination, with the input `attr`.
        shift: Ticks from the Resampler's step to the first one that gets its values.
        triggers: Whether the inputs wake the destination. They then come once, and else they hold.
    """

    def __init__(
        self, world: Any, series: Entity, receiver: Entity, attr: str, shift: int, triggers: bool
    ) -> None:
        self._world, self._shift, self._triggers = world, shift, triggers
        self._sid, self._eid = series.sid, series.eid
        self._own_port = (receiver.eid, attr, series.full_id)
        self._output = "all_events" if triggers else "all_values"
        self._ports: dict[str, tuple[str, str, str]] = {}  # by Series: entity, input and source
        self._queue: deque[tuple[int, Any]] = deque()
        self._held: Iterable[tuple[list[str], list[Any]]] = ()
        self._initial: dict[str, Any] = {}
        self._has_sent = asyncio.Event()
        self.destination = internals.tap_of(receiver)
        self.destination.rewriters.append(self._deliver)
        internals.tap_of(series).output_watchers.append(self._collect)

        # For the order, one tick will do. The queue sees to the rest, which mosaik 3.2 cannot.
        ticks = shift if triggers else min(shift, 1)
        shifted: dict[str, Any] = {"time_shifted": ticks} if ticks else {}
        if ticks and (internals.BEFORE_3_3 or not triggers):
            shifted["initial_data"] = {self._output: []}
        with internals.without_warnings():  # of events into an input that holds: `_held` does that
            world.connect(series, receiver, (self._output, attr), **shifted)

    def add(
        self, series: Entity, sender: Entity, receiver: Entity, attr: str, initial: Any
    ) -> None:
        """`initial` is what a shifted input gets until the Resampler's first value arrives."""
        self._ports[series.eid] = (receiver.eid, attr, sender.full_id)
        if not self._triggers:
            self._initial[series.eid] = initial
            self._held = [(self._initial.keys(), self._initial.values())]  # type: ignore[list-item]
        for entity in (series, sender):
            self._world.entity_graph.add_edge(entity.full_id, receiver.full_id)

    def start_unshifted(self) -> None:
        """Give the destination's first step the source's own value, unless they form a loop."""
        self.destination.before_start.append(self._wait_for_first_value)

    async def _wait_for_first_value(self) -> None:
        waits = vars(self._world).setdefault("_finestep_waits", {})
        if self.destination.sid in _steps_before(self._world, self._sid, waits):
            return
        waits.setdefault(self.destination.sid, []).append(self._sid)
        await self._has_sent.wait()
        self._held = self._queue[0][1]

    def _collect(self, time: int, outputs: Outputs) -> None:
        if self._output in outputs.get(self._eid, ()):
            self._queue.extend(outputs[self._eid][self._output])
        self._has_sent.set()

    def _deliver(self, time: int, inputs: Inputs) -> None:
        self._remove_own(inputs)
        events: dict[str, Any] = {}
        while self._queue and self._queue[0][0] + self._shift <= time:
            self._held = self._queue.popleft()[1]
            for eids, values in self._held if self._triggers else ():
                events.update(zip(eids, values, strict=True))
        batches = [(events.keys(), events.values())] if self._triggers else self._held
        for series_eids, sent in batches:
            for series, value in zip(series_eids, sent, strict=True):
                eid, attr, source = self._ports[series]
                port = inputs.setdefault(eid, {}).setdefault(attr, {})
                # Two attributes of one source into one input must stay apart.
                port[f"{self._sid}.{series}" if source in port else source] = value

    def _remove_own(self, inputs: Inputs) -> None:
        eid, attr, source = self._own_port
        if source in inputs.get(eid, {}).get(attr, ()):
            del inputs[eid][attr][source]
            if not inputs[eid][attr]:
                del inputs[eid][attr]
            if not inputs[eid]:
                del inputs[eid]


def _steps_before(world: Any, sid: str, waits: dict[str, list[str]]) -> set[str]:
    """The simulators whose first step that of `sid` may have to wait for."""
    # Within a group, a first step waits for no weak link. Outside, it waits for the whole loop.
    seen: set[tuple[str, bool]] = set()
    unvisited = [(sid, True)]
    while unvisited:
        later, within_group = unvisited.pop()
        earlier = {(other, False) for other in waits.get(later, ())}
        earlier |= {
            (link.source, within_group and link.same_group)
            for link in internals.dependencies(world, later)
            if not (link.weak and within_group)
        }
        unvisited += earlier - seen
        seen |= earlier
    return {other for other, _ in seen}
