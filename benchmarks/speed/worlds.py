"""Resampler entities in a world, against a simulator that only passes values on."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import mosaik

from finestep.adapters import connect
from finestep.adapters.resampler.simulator import Resampler
from finestep.adapters.simulators.base import Inputs, Stepped

from ..setting import Setting
from .timing import Row, compare_processes, least_seconds, made_up_loads, row

STEPS = {"from_step": 3600, "to_step": 900}
_WEEK_H = 168


class Source(Stepped):
    """Plays one week again and again."""

    models: ClassVar = {"Load": {"attrs": ["value"]}}

    def setup_done(self) -> None:
        self._hours = made_up_loads(_WEEK_H, len(self.outputs)).to_numpy()

    def advance(self, step: int, inputs: Inputs) -> None:
        values = self._hours[step % _WEEK_H].tolist()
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


def run_world(between: str, entities: int, hours: int) -> None:
    """`between` is a simulator of this module, or "connect"."""
    names = ("Source", "Sink", "PassThrough", "Resampler", "TimedResampler")
    config: Any = {name: {"python": f"{__name__}:{name}"} for name in names}
    with mosaik.World(config, skip_greetings=True, configure_logging=False) as world:
        loads = world.start("Source", step_size=3600).Load.create(entities)
        buses = world.start("Sink", step_size=900).Bus.create(entities)
        if between == "connect":
            connect(world, loads, buses, "value", from_step=3600, to_step=900)
        else:
            steps = {"step_size": 900} if between == "PassThrough" else STEPS
            middles = world.start(between, sim_id=None, **steps).Series.create(entities)
            for load, middle, bus in zip(loads, middles, buses, strict=True):
                world.connect(load, middle, "value")
                world.connect(middle, bus, "value")
        world.run(until=hours * 3600, print_progress=False)


def _share_s(entities: int, hours: int) -> float:
    TimedResampler.seconds = 0.0
    run_world("TimedResampler", entities, hours)
    return TimedResampler.seconds


def rows(setting: Setting) -> Iterator[Row]:
    count, hours = setting.pick((50, 12), (1000, 2 * _WEEK_H), (1000, 4 * _WEEK_H))
    ways = ("PassThrough", "connect", "Resampler")
    jobs = [partial(run_world, between, count, hours) for between in ways]
    plain, by_connect, as_entities = least_seconds(*jobs, repeats=setting.pick(1, 3, 5))
    yield row(f"{count:,} auto entities by connect", by_connect, "pass-through", plain)
    yield row(f"{count:,} auto entities by Series", as_entities, "pass-through", plain)

    shares = [min(_share_s(n, hours // 4) for _ in range(2)) for n in (10 * count, count)]
    yield row(f"finestep's share of {10 * count:,} entities", shares[0], f"{count:,}", shares[1])

    long_h = setting.pick(2 * _WEEK_H, 8760, 8760)
    script = f"from {__name__} import run_world; run_world('connect', {count // 10}, %d)"
    year, week = ([sys.executable, "-c", script % length] for length in (long_h, _WEEK_H))
    yield compare_processes(f"{long_h:,} hours of {count // 10} entities", year, "a week", week, 1)
