"""`connect`: `world.connect` with a Resampler in between."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import mosaik
import numpy as np
from mosaik.scenario import Entity
from mosaik.starters import PythonStarter

from finestep.resamplers import InputError
from finestep.resamplers.core import ADDITIVE, SAMPLED, check_choice

from .options import DEFAULTS, idle_value
from .simulator import Resampler

Entities = Entity | Sequence[Entity]
Port = tuple[Entity, str]


def connect(
    world: mosaik.World,
    source: Entities,
    destination: Entities,
    *attrs: str | tuple[str, str],
    from_step: int,
    to_step: int,
    start: str | None = None,
    guides: Port | Sequence[Port] = (),
    simulator: str | None = None,
    time_shifted: bool | int = False,
    initial_data: Mapping[str, Any] | None = None,
    transform: Callable[[Any], Any] | None = None,
    **options: Any,
) -> list[Entity]:
    """Connect entities of different steps, and return the Series entities put between them.

    Args:
        source: An entity or a list. Lists are paired; one entity goes with all of a list.
        destination: Likewise.
        attrs: As for `world.connect`: names, or pairs of the source's and the destination's.
        from_step: The source's step, in mosaik time.
        to_step: The destination's step.
        start: The ISO date of time 0.
        guides: (entity, attribute), or a list of those, at the fine step.
        simulator: An entry of `sim_config` to start, for a Resampler in another process.
        time_shifted: As for `world.connect`, like `initial_data` and `transform`.
        options: Those of `Series`, such as method, kind, label, bounds, seed and delay. Each
            also takes a mapping by the source's attribute. `forecast` names an attribute of the
            source that holds a list of its next values.
    """
    if not isinstance(world, mosaik.World):
        raise InputError(
            f"connect takes a mosaik.World first, and got {type(world).__name__}. In an "
            "AsyncWorld, start the Resampler and connect its Series entities yourself."
        )
    pairs = [(attr, attr) if isinstance(attr, str) else tuple(attr) for attr in attrs]
    _check_options(options, pairs)
    guide_ports: Any = [guides] if guides and isinstance(guides[0], Entity) else guides
    converted: dict[str, Any] = {} if transform is None else {"transform": transform}
    created = []
    for sender, receiver in _paired(source, destination):
        for attr, receiver_attr in dict.fromkeys(pairs):
            own = {
                name: value.get(attr, DEFAULTS.get(name)) if isinstance(value, Mapping) else value
                for name, value in options.items()
            }
            if initial_data and (initial := initial_data.get(attr)) is not None:
                own.setdefault("initial", transform(initial) if transform else initial)
            # A finished mean can leave a tick early on a shifted connection, which closes loops.
            kind = own.get("kind", "mean")
            early = _is_down(from_step, to_step) and own.get("label", "start") == "start"
            early = early and (kind in ADDITIVE or (kind not in SAMPLED and bool(time_shifted)))
            settings = {"from_step": from_step, "to_step": to_step, "start": start, "early": early}
            link = _Link(world, sender, attr, receiver, receiver_attr)
            forecast = own.pop("forecast", None)
            entity = link.make_entity(simulator, settings, guide_ports, own)
            world.connect(sender, entity, (attr, "value"), **converted)
            if forecast is not None:
                each: Any = {key: partial(_convert_each, way) for key, way in converted.items()}
                world.connect(sender, entity, (forecast, "forecast"), **each)
            link.send(entity, own, int(time_shifted or early))
            created.append(entity)
    return created


class _Link:
    """One attribute's way from its sender to its receiver."""

    def __init__(
        self, world: mosaik.World, sender: Entity, attr: str, receiver: Entity, receiver_attr: str
    ) -> None:
        self.world, self.sender, self.attr = world, sender, attr
        self.receiver, self.receiver_attr = receiver, receiver_attr
        for entity, name, known in (
            (sender, attr, sender.model_mock.output_attrs),
            (receiver, receiver_attr, receiver.model_mock.input_attrs),
        ):
            if name not in known:
                raise InputError(f"{entity.full_id} has no attribute {name!r}. Check its name.")

    def make_entity(
        self,
        simulator: str | None,
        settings: dict[str, Any],
        guides: Sequence[Port],
        own: dict[str, Any],
    ) -> Entity:
        world, sender = self.world, self.sender
        # Cycles are found between simulators, so one instance serves one pair of them.
        key = (sender.sid, self.receiver.sid, simulator, *(guide.sid for guide, _ in guides))
        key += (repr(settings),)
        instances = vars(world).setdefault("_finestep_resamplers", {})
        source_type = sender.model_mock._factory.type
        if new := key not in instances:
            starter = PythonStarter(Resampler) if simulator is None else simulator
            sim_id = f"finestep-{len(instances)}"
            try:
                instances[key] = world.start(starter, sim_id, source=source_type, **settings)
            except InputError as error:
                raise InputError(f"Connecting {sender.full_id}.{self.attr}: {error}") from None
        # Keyed by the source, a draw is the same for every receiver and in any order of calls.
        label = f"{sender.full_id}.{self.attr}"
        name = own.pop("name", None) or label
        entity = instances[key].Series(eid=label, name=name, **own)
        if new and source_type == "time-based":
            world.connect(sender, entity, (self.attr, "tick"))
        if len({guide.full_id for guide, _ in guides}) < len(guides):
            raise InputError("mosaik merges two guides from one entity. Use one, or two entities.")
        for guide, guide_attr in guides:
            world.connect(guide, entity, (guide_attr, "guide"))
        return entity

    def send(self, entity: Entity, own: dict[str, Any], ticks: int) -> None:
        """A receiver that each input wakes gets one event a step; any other, a value that holds."""
        triggered = self.receiver.triggered_by(self.receiver_attr)
        output = "forecast" if own.get("horizon") else "event" if triggered else "value"
        shift: dict[str, Any] = {"time_shifted": ticks} if ticks else {}
        if ticks and not triggered:
            idle = idle_value(own.get("kind", "mean"), own.get("initial"))
            shift["initial_data"] = {output: [idle] if output == "forecast" else idle}
        self.world.connect(entity, self.receiver, (output, self.receiver_attr), **shift)


def _convert_each(transform: Callable[[Any], Any], values: Any) -> Any:
    """A forecast has the unit of its value, so it needs the same `transform`."""
    if np.ndim(values) != 1:
        return values  # nothing yet, or a fault that the Resampler names
    return [None if value is None else transform(value) for value in values]


def _is_down(from_step: Any, to_step: Any) -> bool:
    return isinstance(from_step, Real) and isinstance(to_step, Real) and from_step < to_step


def _paired(source: Entities, destination: Entities) -> list[tuple[Entity, Entity]]:
    senders, receivers = (
        list(e) if isinstance(e, Iterable) else [e] for e in (source, destination)
    )
    if others := [e for e in (*senders, *receivers) if not isinstance(e, Entity)]:
        raise InputError(
            f"connect joins entities, and got {type(others[0]).__name__}. "
            "Make one first, as in simulator.Model()."
        )
    if 1 in (len(senders), len(receivers)):
        return [(sender, receiver) for sender in senders for receiver in receivers]
    if len(senders) != len(receivers):
        raise InputError(
            f"{len(senders)} sources cannot be paired with {len(receivers)} destinations. "
            "Give lists of one length, or one entity on either side."
        )
    return list(zip(senders, receivers, strict=True))


def _check_options(options: dict[str, Any], pairs: list[tuple[str, ...]]) -> None:
    if set(map(len, pairs)) != {2}:
        raise InputError('Name each attribute to connect, as in "p_mw" or ("p_mw", "P_load[MW]").')
    for name in {"weak", "async_requests"} & options.keys():
        raise InputError(
            f"{name} ties simulators within one step, and these differ in step. Leave it out: "
            "a loop that goes up and comes down closes by itself, and any other by time_shifted."
        )
    attrs = [attr for attr, _ in pairs]
    for name, value in options.items():
        check_choice("option", name, [*DEFAULTS, "forecast"])
        if isinstance(value, Mapping):
            for attr in value:
                check_choice(f"source attribute in `{name}`", attr, attrs)
