"""Resampler entities in a world, against a simulator that only passes values on."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np

from finestep.adapters import connect
from finestep.adapters.mosaik_internals import quiet_world
from finestep.adapters.resampler.simulator import Resampler
from finestep.adapters.simulators.base import Inputs, Stepped
from finestep.resamplers import METHODS

from ..setting import Setting
from .inputs import DAY, DECADE, THOUSAND, WEEK_H, YEAR, YEAR_H, made_up_loads, ready
from .timing import TENTH, Cost, Row, compared, least_seconds, run_process

PEER = "pass-through"


class LoadSource(Stepped):
    """Plays one week again and again."""

    models: ClassVar = {"Load": {"attrs": ["value"]}}

    def setup_done(self) -> None:
        self._hours = made_up_loads(WEEK_H, len(self.outputs)).to_numpy()

    def advance(self, step: int, inputs: Inputs) -> None:
        values = self._hours[step % WEEK_H].tolist()
        self.outputs = {eid: {"value": v} for eid, v in zip(self.outputs, values, strict=True)}


class PassThrough(Stepped):
    models: ClassVar = {"Series": {"attrs": ["value"]}}

    def advance(self, step: int, inputs: Inputs) -> None:
        self.outputs = {eid: {"value": sum(each["value"].values())} for eid, each in inputs.items()}


class Sink(Stepped):
    models: ClassVar = {"Bus": {"attrs": ["value"]}}

    def advance(self, step: int, inputs: Inputs) -> None:
        pass


class TimedResampler(Resampler):
    """Its time includes the garbage collector's passes that start within it."""

    seconds = 0.0  # of all instances

    def _timed(self, call: str, *args: Any, **params: Any) -> Any:
        started = time.perf_counter()
        result = getattr(super(), call)(*args, **params)
        TimedResampler.seconds += time.perf_counter() - started
        return result

    def create(self, *args: Any, **params: Any) -> Any:
        return self._timed("create", *args, **params)

    def step(self, *args: Any, **params: Any) -> Any:
        return self._timed("step", *args, **params)

    def get_data(self, *args: Any, **params: Any) -> Any:
        return self._timed("get_data", *args, **params)


def run_world(
    between: str | None, entities: int, hours: int, down: bool = False, **options: Any
) -> None:
    """`between` is a simulator of this module, "connect" or None. `options` are for `Series`."""
    names = ("LoadSource", "Sink", "PassThrough", "Resampler", "TimedResampler")
    config: Any = {name: {"python": f"{__name__}:{name}"} for name in names}
    steps: Any = {"from_step": 900 if down else 3600, "to_step": 3600 if down else 900}
    with quiet_world(config) as world:
        loads = world.start("LoadSource", step_size=steps["from_step"]).Load.create(entities)
        buses = world.start("Sink", step_size=steps["to_step"]).Bus.create(entities)
        if between is None:
            for load, bus in zip(loads, buses, strict=True):
                world.connect(load, bus, "value")
        elif between == "connect":
            connect(world, loads, buses, "value", **steps, kind="mean", **options)
        else:
            own: Any = {"step_size": 900} if between == "PassThrough" else steps
            middles = world.start(between, **own).Series.create(entities, **options)
            for load, middle, bus in zip(loads, middles, buses, strict=True):
                world.connect(load, middle, "value")
                world.connect(middle, bus, "value")
        world.run(until=hours * 3600, print_progress=False)


def rows(setting: Setting) -> Iterator[Row]:
    yield from _methods(setting)
    yield from _growth(setting)


def _methods(setting: Setting) -> Iterator[Row]:
    """In this process, and with the time to build the world."""
    many, weeks_h = setting.pick((20, 12), (1000, 2 * WEEK_H), (1000, 4 * WEEK_H))
    options: dict[str, dict[str, Any]] = {name: {"method": ready(name)} for name in METHODS}
    options |= {
        "auto, delay=1": {"delay": 1},
        "downsampling": {"down": True},
        "downsampling, carry": {"down": True, "method": "carry"},
    }
    every = {name: partial(run_world, "connect", **own) for name, own in options.items()}
    both = {"auto": every["auto"], "auto, as Series": partial(run_world, "Resampler")}
    for size, entities, hours, ways in (
        (DAY, 1, 24, every),
        (THOUSAND, many, 24, every),
        ("two weeks of 1,000 series", many, weeks_h, both),
    ):
        runs = [*ways.values(), partial(run_world, "PassThrough")]
        runs += [partial(run_world, "PassThrough", down=True)] * ("downsampling" in ways)
        jobs = [partial(run, entities, hours) for run in runs]
        seconds = least_seconds(*jobs, repeats=setting.pick(1, 3, 5), enough_s=hours / 40)
        for name, own in zip(ways, seconds, strict=False):
            other = Cost(seconds[-1 if name.startswith("downsampling") else len(ways)])
            shape = {"hours": hours, "series": entities}
            yield compared(name, size, Cost(own), PEER, other) | shape


def print_seconds(between: str, entities: int, hours: int) -> None:
    """Those of building and running a world once all is loaded, and the Resampler's share."""
    run_world(between, 1, 2)
    TimedResampler.seconds = 0
    (seconds,) = least_seconds(partial(run_world, between, entities, hours), repeats=1)
    print(seconds, TimedResampler.seconds)


def _growth(setting: Setting) -> Iterator[Row]:
    """Each world in a process of its own, which shows its memory."""

    def cost(*world: object, repeats: int = 1) -> tuple[Cost, Cost]:
        script = f"from {__name__} import print_seconds; print_seconds{world}"
        runs = [run_process([sys.executable, "-c", script]) for _ in range(repeats)]
        whole, share = np.min([np.array(said.split()[-2:], float) for _, said in runs], axis=0)
        return Cost(whole, min(process.memory_mb for process, _ in runs)), Cost(share)

    many, hours = setting.pick((20, 12), (1000, 48), (1000, WEEK_H))
    costs = partial(cost, repeats=setting.pick(1, 2, 3))
    for between, names in (
        ("TimedResampler", ("auto", "auto, finestep's share")),
        ("PassThrough", (PEER,)),
    ):
        pairs = costs(between, 10 * many, hours), costs(between, many, hours)
        for name, own, tenth in zip(names, *pairs, strict=False):
            shape = {"hours": hours, "series": 10 * many}
            yield compared(name, "10,000 series", own, TENTH, tenth) | shape

    size, hours = setting.pick((YEAR, 2 * WEEK_H), (YEAR, YEAR_H), (DECADE, 10 * YEAR_H))
    long, shape = cost("Resampler", many // 10, hours)[0], {"hours": hours, "series": many // 10}
    for against, other_hours in ((TENTH, hours // 10), ("a week", WEEK_H)):
        other = cost("Resampler", many // 10, other_hours)[0]
        yield compared("auto", f"{size} of 100 series", long, against, other) | shape
