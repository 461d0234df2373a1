import mosaik
import mosaik_api_v3
import pytest
from mosaik.starters import PythonStarter


class Script(mosaik_api_v3.Simulator):
    """Sends {time: value} for each attribute, and notes what each step brings."""

    def __init__(self, type, step=None, start=0):
        model = {"public": True, "params": ["sends"], "attrs": ["a", "b", "later"]}
        model |= {"trigger": ["a", "b"]} if type == "hybrid" else {}
        super().__init__({"api_version": "3.0", "type": type, "models": {"Thing": model}})
        self.meta["extra_methods"] = ["log"]
        self.every, self.sends, self.seen = step, {}, []

    def create(self, num, model, sends=None):
        self.sends[eid := f"thing{len(self.sends)}"] = sends or {}
        return [{"eid": eid, "type": model}]

    def step(self, time, inputs, max_advance):
        self.time = time
        self.seen.append(
            (time, {e: {a: list(p.values()) for a, p in i.items()} for e, i in inputs.items()})
        )
        if self.every:
            return time + self.every
        times = [t for attrs in self.sends.values() for sent in attrs.values() for t in sent]
        return min(
            (t for t in times if t > time),
            default=None if self.meta["type"] != "time-based" else 10**9,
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


class Bench:
    def __init__(self, world):
        self.world, self.count, self.factories = world, 0, {}

    def simulator(self, type="time-based", step=None):
        self.count += 1
        sid = f"{type}{self.count}"
        self.factories[sid] = self.world.start(PythonStarter(Script, args=(type, step)), sid)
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
def make_bench():
    worlds = []

    def make(**options):
        config = {"Resampler": {"python": "finestep.adapters:Resampler"}}
        worlds.append(mosaik.World(config, skip_greetings=True, configure_logging=False, **options))
        return Bench(worlds[-1].__enter__())

    yield make
    for world in worlds:
        world.shutdown()


@pytest.fixture(params=[True, False], ids=["cached", "uncached"])
def bench(make_bench, request):
    return make_bench(cache=request.param)
