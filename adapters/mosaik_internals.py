"""All that finestep takes from mosaik's private parts, and all in which its releases differ.

mosaik has no public way to see a simulator's steps, or to join a group afterwards. `setup.cfg`
admits only the releases on which `tests/adapters/resampler` and `tests/adapters/audit` pass.
"""

import asyncio
import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from unittest.mock import patch

import mosaik
from mosaik.scenario import Entity
from mosaik.simmanager import MosaikRemote

from .tap import Tap

# 3.3 rewrote the scheduler and the proxies. Since 3.4, a World only wraps an AsyncWorld.
BEFORE_3_3 = not hasattr(mosaik.World, "connect_one")
_CORE_WORLD: Any = getattr(mosaik, "AsyncWorld", mosaik.World)
HAS_TRANSFORM = "transform" in inspect.signature(mosaik.World.connect).parameters
RESAMPLER_NAME = "finestep"  # mosaik numbers its instances: finestep-0, finestep-1


def is_world(world: object) -> bool:
    return isinstance(world, mosaik.World | _CORE_WORLD)


def _core(world: Any) -> Any:
    return getattr(world, "_async_world", world)


def _runners(world: Any) -> dict[str, Any]:
    core = _core(world)
    return core._get_sim_runners() if hasattr(core, "_get_sim_runners") else core.sims


@contextmanager
def quiet_world(sim_config: Any, **options: Any) -> Iterator[Any]:
    """A world without greetings, whose simulators can be asked for results until the block ends."""
    known = inspect.signature(mosaik.World).parameters
    quiet = {"skip_greetings": True, "configure_logging": False}
    options |= {name: value for name, value in quiet.items() if name in known}
    if BEFORE_3_3:  # its fixed port would keep two worlds from running side by side
        options["mosaik_config"] = {"addr": ("127.0.0.1", 0)}
    world = mosaik.World(sim_config, **options)
    try:
        with patch.object(world, "shutdown"):  # which `run` calls, unless the world is in a `with`
            yield world
    finally:
        world.shutdown()


# Entities and their simulators


def has_output(entity: Any, attr: str) -> bool:
    return attr in (entity.meta["attrs"] if BEFORE_3_3 else entity.model_mock.output_attrs)


def has_input(entity: Any, attr: str) -> bool:
    if BEFORE_3_3:
        return entity.meta["any_inputs"] or attr in entity.meta["attrs"]
    return attr in entity.model_mock.input_attrs


def tap_of(entity: Any) -> Tap:
    """The tap of the entity's simulator, which is put in place on first use."""
    return _tap(entity.sid, entity.sim.proxy if BEFORE_3_3 else entity.model_mock._factory._proxy)


def taps_after(simulator: Any) -> list[Tap]:
    """Those of the simulators that a running one sends to; none if it is in another process."""
    remote = getattr(simulator, "mosaik", None)
    remote = getattr(remote, "_remote", remote)  # 3.7 wraps it, to trace its calls
    if not isinstance(remote, MosaikRemote):
        return []
    runners = _runners(remote.world)
    if BEFORE_3_3:
        return [_tap(sid, runners[sid].proxy) for sid in runners[remote.sid].successors]
    return [_tap(runner.sid, runner._proxy) for runner in runners[remote.sid].successors]


def _tap(sid: str, proxy: Any) -> Tap:
    if "finestep_tap" not in vars(proxy):
        proxy.finestep_tap = Tap(sid, proxy.meta)
        if BEFORE_3_3:
            plain = proxy._send
            send = _tapped(proxy.finestep_tap, lambda request: plain(*request))
            proxy._send = lambda *request: send(request)
        else:
            proxy.send = _tapped(proxy.finestep_tap, proxy.send)
    return proxy.finestep_tap


def _tapped(tap: Tap, send: Callable[[Any], Any]) -> Callable[[Any], Any]:
    async def send_through_tap(request: Any) -> Any:
        method, arguments, named = request
        if method == "step":
            time, inputs, *rest = arguments
            arguments = (time, await tap.before_step(time, inputs), *rest)
        answer = await send((method, arguments, named))
        if method == "step":
            tap.after_step(answer)
        elif method == "get_data":
            tap.after_get_data(answer)
        return answer

    return send_through_tap


async def log_in_world(simulator: Any, message: str) -> None:
    """From another process. mosaik has no request for this, but logs one that it does not know."""
    with suppress(Exception):
        # A world of mosaik 3.2 would hang. Its graph tells it apart, by naming no `sid`.
        graph = await asyncio.wait_for(simulator.mosaik.get_related_entities(), 5)
        if all("sid" in node for node in graph["nodes"].values()):
            await asyncio.wait_for(simulator.mosaik._channel.send([message, [], {}]), 1)


# Putting a simulator between two others


@contextmanager
def starting_between(world: Any, entry: Any, sender: Any, receiver: Any) -> Iterator[None]:
    """Let `world.start(RESAMPLER_NAME)` start `entry`, in the group that both entities share."""
    core = _core(world)
    with ExitStack() as changes:
        changes.enter_context(patch.object(core, "sim_config", {RESAMPLER_NAME: entry}))
        if not BEFORE_3_3:
            around_receiver = list(map(id, _groups_around(receiver)))
            shared = next(g for g in _groups_around(sender) if id(g) in around_receiver)
            changes.enter_context(patch.object(core, "current_group", shared))
        yield


@contextmanager
def without_warnings() -> Iterator[None]:
    """For `world.connect`, which logs its warnings in the releases before 3.4."""
    with warnings.catch_warnings(action="ignore"), patch("mosaik.scenario.logger", create=True):
        yield


def _groups_around(entity: Any) -> Iterator[Any]:
    group = entity.model_mock._factory._group
    while group is not None:
        yield group
        group = group.parent


class Dependency(NamedTuple):
    """A link without a time shift, as its destination sees it."""

    source: str  # a simulator
    weak: bool
    same_group: bool


def dependencies(world: Any, sid: str) -> Iterator[Dependency]:
    """Of a simulator in a running world."""
    if BEFORE_3_3:
        for source, edge in world.df_graph.pred[sid].items():
            if not edge["time_shifted"]:
                yield Dependency(source, edge["weak"], True)
        return
    for runner, delays in _runners(world)[sid].input_delays.items():
        for delay in getattr(delays, "durations", [delays]):
            if delay.tiers[0] == 0:
                same_group = delay.cutoff == delay.pre_length == len(delay.tiers)
                yield Dependency(runner.sid, any(delay.tiers), same_group)


# Following a script as it wires and runs its worlds


class Transform:
    """A link's `transform`, which remembers what it was given last."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.given: Any = None

    def __call__(self, value: Any) -> Any:
        self.given = value
        return self.function(value)


@dataclass(frozen=True, slots=True)
class Link:
    """One attribute's connection, as a script has made it."""

    source: Entity
    source_attr: str
    destination: Entity
    destination_attr: str
    shift: int  # in ticks
    weak: bool
    transform: Transform | None


@contextmanager
def before_each_run(prepare: Callable[[list[Link], int, float], None]) -> Iterator[None]:
    """Call `prepare(links, until, seconds per tick)` whenever a world is about to run.

    Links into or out of a Resampler are left out: they have been seen to.
    """
    links: dict[object, list[Link]] = {}
    plain_run = _CORE_WORLD.run

    def run(world: Any, until: int, *arguments: Any, **named: Any) -> Any:
        prepare(links.pop(world, []), until, world.time_resolution)
        return plain_run(world, until, *arguments, **named)

    def note(world: object, link: Link) -> None:
        if not (tap_of(link.source).is_resampler or tap_of(link.destination).is_resampler):
            links.setdefault(world, []).append(link)

    name, noting = ("connect", _noting_3_2) if BEFORE_3_3 else ("connect_one", _noting)
    with patch.object(_CORE_WORLD, name, noting(note)), patch.object(_CORE_WORLD, "run", run):
        yield


def _default_transforms() -> list[object]:
    """Each of mosaik's methods passes on an identity of its own."""
    if not HAS_TRANSFORM:
        return []
    return [
        inspect.signature(getattr(world, method)).parameters["transform"].default
        for world in (mosaik.World, _CORE_WORLD)
        for method in ("connect", "connect_one")
    ]


_IDENTITIES = [None, *_default_transforms()]


def _noting(note: Callable[[object, Link], None]) -> Callable[..., None]:
    plain = _CORE_WORLD.connect_one
    names = ("dest_attr", "time_shifted", "weak", "initial_data", "transform")

    def connect_one(
        world: Any, src: Any, dest: Any, src_attr: str, *rest: Any, **named: Any
    ) -> None:
        named |= dict(zip(names, rest, strict=False))
        transform = None
        if named.get("transform") not in _IDENTITIES:
            transform = named["transform"] = Transform(named["transform"])
        plain(world, src, dest, src_attr, **named)
        shift, weak = int(named.get("time_shifted", 0)), bool(named.get("weak"))
        dest_attr = named.get("dest_attr") or src_attr
        note(world, Link(src, src_attr, dest, dest_attr, shift, weak, transform))

    return connect_one


def _noting_3_2(note: Callable[[object, Link], None]) -> Callable[..., None]:
    plain = _CORE_WORLD.connect

    def connect(world: Any, src: Any, dest: Any, *attrs: Any, **named: Any) -> None:
        plain(world, src, dest, *attrs, **named)
        shift, weak = int(named.get("time_shifted", 0)), bool(named.get("weak"))
        for attr in attrs:
            src_attr, dest_attr = (attr, attr) if isinstance(attr, str) else attr
            note(world, Link(src, src_attr, dest, dest_attr, shift, weak, None))

    return connect
