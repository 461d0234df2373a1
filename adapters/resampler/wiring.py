"""`connect`: `world.connect` with a Resampler in between."""

import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import mosaik
import numpy as np
from mosaik.scenario import Entity

from finestep.resamplers import InputError
from finestep.resamplers.core import ADDITIVE, SAMPLED, check_choice, check_count

from .. import mosaik_internals as internals
from .destination_steps import StepCheck
from .handover import Handover
from .kind_choice import choose_kind
from .options import CARRY, DEFAULTS, idle_value

Entities = Entity | Sequence[Entity]
Port = tuple[Entity, str]

_IN_THIS_PROCESS = {"python": "finestep.adapters:Resampler"}


def connect(
    world: mosaik.World | mosaik.AsyncWorld,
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
) -> Any:
    """Connect entities of different steps. The destination sees the values under the source's id.

    Args:
        world: A `World`, or an `AsyncWorld`, in which this call must be awaited.
        source: An entity or a list. Lists are paired; one entity goes with all of a list.
        destination: Likewise.
        attrs: As for `world.connect`: names, or pairs of the source's and the destination's.
        from_step: The source's step, in mosaik time.
        to_step: The destination's step.
        start: The ISO date of time 0.
        guides: (entity, attribute), or a list of those, at the fine step.
        simulator: An entry of `sim_config` to start, for a Resampler in another process.
        time_shifted: As for `world.connect`: True, or a number of ticks.
        initial_data: By the source's attribute, what is sent before there is a result.
        transform: Converts each value, as for `world.connect`, and forecasts and initial data too.
        options: Those of `Series`, such as method, kind, label, bounds, seed and delay. Each
            also takes a mapping by the source's attribute. Without `kind`, the attribute's name
            decides. `forecast` names an attribute of the source that holds a list of its next
            values.

    Returns:
        The list of Series entities that were put between them.

    Examples:
        >>> import mosaik
        >>> homes = "finestep.adapters.simulators"
        >>> simulators = {
        ...     "Gas": {"python": f"{homes}.source:ProfileSource"},
        ...     "Store": {"python": f"{homes}.collector:Collector"},
        ... }
        >>> with mosaik.World(simulators, skip_greetings=True) as world:
        ...     gas = world.start("Gas", step_size=3600).Profile(values=[8, 8])
        ...     store = world.start("Store", step_size=900)
        ...     pair = ("value", "heat_kwh")
        ...     series = connect(world, gas, store.Table(), pair, from_step=3600, to_step=900)
        ...     world.run(until=3600, print_progress=False)
        ...     print(store.results()["heat_kwh"])
        [2.0, 2.0, 2.0, 2.0]
    """
    if not internals.is_world(world):
        raise InputError(f"connect takes a mosaik.World first, and got {type(world).__name__}.")
    pairs = [(attr, attr) if isinstance(attr, str) else tuple(attr) for attr in attrs]
    _check_options(options, pairs)
    if not isinstance(time_shifted, bool):
        check_count("time_shifted", time_shifted)
    if transform is not None and not internals.HAS_TRANSFORM:
        raise InputError("transform needs mosaik 3.5. Upgrade it, or convert in a simulator.")
    if simulator is not None:
        check_choice("entry of sim_config", simulator, list(world.sim_config or ()))
    guide_ports: Any = [guides] if guides and isinstance(guides[0], Entity) else guides
    if len({guide.full_id for guide, _ in guide_ports}) < len(guide_ports):
        raise InputError("mosaik merges two guides from one entity. Use one, or two entities.")
    steps = {"from_step": from_step, "to_step": to_step, "start": start}
    call = _Call(world, steps, guide_ports, simulator, int(time_shifted), transform)

    entity_pairs = _paired(source, destination)
    by_attr = {
        (attr, receiver_attr): call.options_of(attr, receiver_attr, options, initial_data)
        for attr, receiver_attr in pairs
    }
    links = [
        _Link(sender, attr, receiver, receiver_attr, dict(own))
        for sender, receiver in entity_pairs
        for (attr, receiver_attr), own in by_attr.items()
    ]
    wiring = call.wire(links)
    if isinstance(world, mosaik.World):
        return _result_at_once(wiring)
    if links:
        internals.tap_of(links[0].receiver).before_start.append(partial(_check_awaited, wiring))
    return wiring


@dataclass(frozen=True)
class _Link:
    """One attribute's way from its sender to its receiver, with the options of its Series."""

    sender: Entity
    attr: str
    receiver: Entity
    receiver_attr: str
    options: dict[str, Any]

    def __post_init__(self) -> None:
        for entity, name, has in (
            (self.sender, self.attr, internals.has_output),
            (self.receiver, self.receiver_attr, internals.has_input),
        ):
            if not has(entity, name):
                raise InputError(f"{entity.full_id} has no attribute {name!r}. Check its name.")

    @property
    def title(self) -> str:
        return f"{self.sender.full_id}.{self.attr}"

    @property
    def triggers(self) -> bool:
        return self.receiver.triggered_by(self.receiver_attr)


@dataclass
class _Instance:
    """A started Resampler."""

    factory: Any
    handover: Handover | None = None
    checked_kinds: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Call:
    """What all links of one call of `connect` share."""

    world: Any
    steps: dict[str, Any]
    guides: Sequence[Port]
    simulator: str | None
    shift: int
    transform: Callable[[Any], Any] | None

    def options_of(
        self, attr: str, receiver_attr: str, options: dict[str, Any], initial_data: Any
    ) -> dict[str, Any]:
        """The options of one attribute's Series entities."""
        own = {
            name: value[attr] if isinstance(value, Mapping) else value
            for name, value in options.items()
            if not isinstance(value, Mapping) or attr in value
        }
        if initial_data and (initial := initial_data.get(attr)) is not None:
            own.setdefault("initial", self.transform(initial) if self.transform else initial)
        if own.get("kind") is None:
            logged = vars(self.world).setdefault("_finestep_logged", set())
            own["kind"] = choose_kind(attr, receiver_attr, self.transform is not None, logged)
        return own

    async def wire(self, links: list[_Link]) -> list[Entity]:
        return [await self._wire_link(link) for link in links]

    async def _wire_link(self, link: _Link) -> Entity:
        world, own, early = self.world, link.options, self._leaves_early(link)
        instance = await self._instance(link, early)
        forecast = own.pop("forecast", None)
        # Keyed by the source, a draw is the same for every receiver and in any order of calls.
        own["name"] = own.get("name") or link.title
        series = await _result(instance.factory.Series(eid=link.title, **own))

        converted: dict[str, Any] = {"transform": self.transform} if self.transform else {}
        world.connect(link.sender, series, (link.attr, "value"), **converted)
        if forecast is not None:
            each = {key: partial(_convert_each, way) for key, way in converted.items()}
            world.connect(link.sender, series, (forecast, "forecast"), **each)
        for guide, guide_attr in self.guides:
            world.connect(guide, series, (guide_attr, "guide"))

        if instance.handover is None:
            if internals.tap_of(link.sender).time_based:
                world.connect(link.sender, series, (link.attr, "tick"))
            shift = self.shift or int(early)
            instance.handover = Handover(
                world, series, link.receiver, link.receiver_attr, shift, link.triggers
            )
            if early and not self.shift and not link.triggers:
                instance.handover.start_unshifted()
        idle = idle_value(own["kind"], own.get("initial"))
        initial = [idle] if own.get("horizon") else idle
        instance.handover.add(series, link.sender, link.receiver, link.receiver_attr, initial)
        self._check_steps(link, instance)
        return series

    def _leaves_early(self, link: _Link) -> bool:
        """A finished mean can leave a tick early on a shifted connection, which closes loops."""
        own, steps = link.options, (self.steps["from_step"], self.steps["to_step"])
        if not all(isinstance(step, Real) for step in steps) or steps[0] >= steps[1]:
            return False
        if own.get("label", "start") != "start" or own.get("ahead") or own.get("method") == CARRY:
            return False
        return own["kind"] in ADDITIVE or (own["kind"] not in SAMPLED and self.shift > 0)

    async def _instance(self, link: _Link, early: bool) -> _Instance:
        """Cycles are found between simulators, so one instance serves one pair of them."""
        world, settings = self.world, self.steps | {"early": early}
        key = (link.sender.sid, link.receiver.sid, *(guide.sid for guide, _ in self.guides))
        key += (repr((self.simulator, self.shift, link.triggers, settings)),)
        instances = vars(world).setdefault("_finestep_resamplers", {})
        if key not in instances:
            entry = _IN_THIS_PROCESS if self.simulator is None else world.sim_config[self.simulator]
            settings["source"] = internals.tap_of(link.sender).meta["type"]
            try:
                with internals.starting_between(world, entry, link.sender, link.receiver):
                    factory = await _result(world.start(internals.RESAMPLER_NAME, **settings))
            except InputError as error:
                raise InputError(f"Connecting {link.title}: {error}") from None
            instances[key] = _Instance(factory)
        return instances[key]

    def _check_steps(self, link: _Link, instance: _Instance) -> None:
        """An input that wakes its receiver gets each value once. A list is no energy."""
        kind, destination = link.options["kind"], internals.tap_of(link.receiver)
        unchecked = link.triggers or link.options.get("horizon") or destination.is_resampler
        if kind in ADDITIVE and kind not in instance.checked_kinds and not unchecked:
            instance.checked_kinds.add(kind)
            to_step = int(self.steps["to_step"])
            destination.input_watchers.append(StepCheck(destination, kind, to_step, link.title))


async def _result(answer: Any) -> Any:
    """A World answers at once, and an AsyncWorld with something to await."""
    return await answer if inspect.isawaitable(answer) else answer


def _result_at_once(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Run a coroutine that never waits. A World's own calls need its event loop to be idle."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return finished.value
    raise RuntimeError("A World has answered with something to await.")


async def _check_awaited(wiring: Coroutine[Any, Any, Any]) -> None:
    if inspect.getcoroutinestate(wiring) == inspect.CORO_CREATED:
        wiring.close()
        raise InputError("In an AsyncWorld, connect starts a simulator. Write await connect(...).")


def _convert_each(transform: Callable[[Any], Any], values: Any) -> Any:
    """A forecast has the unit of its value, so it needs the same `transform`."""
    if np.ndim(values) != 1:
        return values  # nothing yet, or a fault that the Resampler names
    return [None if value is None else transform(value) for value in values]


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
    if ties := sorted({"weak", "async_requests"} & options.keys()):
        raise InputError(
            f"{ties[0]} ties simulators within one step, and these differ in step. Leave it out: "
            "a loop that goes up and comes down closes by itself, and any other by time_shifted."
        )
    attrs = [attr for attr, _ in pairs]
    for name, value in options.items():
        check_choice("option", name, [*DEFAULTS, "forecast"])
        if isinstance(value, Mapping):
            for attr in value:
                check_choice(f"source attribute in `{name}`", attr, attrs)
