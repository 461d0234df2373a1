import sys
from contextlib import ExitStack
from types import SimpleNamespace

import mosaik_api_v3
import pytest

from finestep.adapters.mosaik_internals import quiet_world

ATTRS = ["a", "b", "later", "soc", "price", "vm_pu", "t_celsius", "e_kwh", "p_mw", "battery_kwh"]


class Script(mosaik_api_v3.Simulator):
    """Sends {time: value} for each attribute, and notes what each step brings."""

    def __init__(self):
        super().__init__({"api_version": "3.0", "models": {}, "extra_methods": ["log", "sources"]})
        self.sends, self.seen, self.ids = {}, [], set()

    def init(self, sid, time_resolution=1.0, type=None, step=None):
        model = {"public": True, "params": ["sends"], "attrs": ATTRS}
        model |= {"trigger": ["a", "b"]} if type == "hybrid" else {}
        self.meta |= {"type": type, "models": {"Thing": model}}
        self.every = step
        return self.meta

    def create(self, num, model, sends=None):
        self.sends[eid := f"thing{len(self.sends)}"] = sends or {}
        return [{"eid": eid, "type": model}]

    def step(self, time, inputs, max_advance):
        self.time = time
        self.ids |= {source for ports in inputs.values() for p in ports.values() for source in p}
        self.seen.append(
            (time, {e: {a: list(p.values()) for a, p in i.items()} for e, i in inputs.items()})
        )
        if self.every:
            return time + self.every
        times = [t for attrs in self.sends.values() for sent in attrs.values() for t in sent]
        return min(
            (t for t in times if t > time),
            default=None if self.meta["type"] != "time-based" else max_advance + 1,
        )

    def get_data(self, outputs):
        data = {eid: {} for eid in outputs}
        for eid, attrs in outputs.items():
            for attr in attrs:
                sent = self.sends[eid][attr]
                if self.meta["type"] != "event-based":
                    data[eid][attr] = sent.get(
                        max((t for t in sent if t <= self.time), default=None)
                    )
                elif self.time in sent:
                    data[eid][attr] = sent[self.time]
        return data

    def log(self):
        return self.seen

    def sources(self):
        return self.ids


class Bench:
    def __init__(self, world):
        self.world, self.count, self.factories = world, 0, {}

    def simulator(self, type="time-based", step=None):
        self.count += 1
        name = f"{type}{self.count}"
        self.world.sim_config[name] = {"python": "scripted:Script"}
        self.factories[sid := f"{name}-0"] = self.world.start(name, type=type, step=step)
        if type == "event-based":
            self.world.set_initial_event(sid)
        return self.factories[sid]

    def source(self, values, step=3600, start=0, type="time-based", **others):
        """Each attribute is a list at `step`, or a mapping by time."""
        sends = {
            attr: sent
            if isinstance(sent, dict)
            else {start + i * step: v for i, v in enumerate(sent)}
            for attr, sent in {"a": values, **others}.items()
        }
        return self.simulator(type).Thing(sends=sends)

    def sink(self, step=900, type="time-based"):
        return self.simulator(type, step).Thing()

    def run(self, until):
        self.world.run(until=until, print_progress=False)

    def log(self, entity, attr="a"):
        steps = self.factories[entity.sid].log()
        return {t: seen[entity.eid][attr] for t, seen in steps if attr in seen.get(entity.eid, {})}

    def got(self, entity, attr="a"):
        """What arrived at each step, added up if there are several sources."""
        return [
            sent[0] if len(sent) == 1 else sum(sent) for sent in self.log(entity, attr).values()
        ]


@pytest.fixture
def make_bench(monkeypatch):
    monkeypatch.setitem(sys.modules, "scripted", SimpleNamespace(Script=Script))

    def make(**options):
        config = {"Resampler": {"python": "finestep.adapters:Resampler"}}
        return Bench(worlds.enter_context(quiet_world(config, **options)))

    with ExitStack() as worlds:
        yield make


@pytest.fixture(params=[True, False], ids=["cached", "uncached"])
def bench(make_bench, request):
    return make_bench(cache=request.param)
