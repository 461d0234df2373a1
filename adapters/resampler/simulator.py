"""The Resampler as mosaik sees it. `docs/mosaik.md` is its manual."""

from collections import defaultdict
from contextlib import ExitStack
from typing import Any

import mosaik_api_v3

from finestep.resamplers import InputError, Model
from finestep.resamplers.core import ADDITIVE, check_count

from ..mosaik_internals import taps_after
from ..simulators.base import Inputs
from .batch import EntityBatch
from .destination_steps import EntityStepCheck
from .down import Aligned, Carried, Down
from .garbage import collecting_less_often
from .options import DEFAULTS, SeriesSettings, Timing, make_series
from .source_steps import SourceSteps
from .up import Up

Bundle = list[tuple[list[str], list[Any]]]  # for each batch, its entities and what they send

# Outputs for `connect`, which any one entity gives for all: a list of times, each with its bundle.
_BUNDLES = {"all_values", "all_events"}


class Resampler(mosaik_api_v3.Simulator):
    """Takes `value` every `from_step` and gives `value` every `to_step`.

    `connect` starts one for you. To do it yourself, give `world.start` the two steps in mosaik
    time, and optionally `start`, the ISO date of time 0, and `seed`. Each `Series` entity resamples
    one value, and takes the options of `connect`.

    Examples:
        >>> import mosaik
        >>> homes = "finestep.adapters.simulators"
        >>> simulators = {
        ...     "Gas": {"python": f"{homes}.source:ProfileSource"},
        ...     "Store": {"python": f"{homes}.collector:Collector"},
        ...     "Resampler": {"python": "finestep.adapters:Resampler"},
        ... }
        >>> with mosaik.World(simulators, skip_greetings=True) as world:
        ...     gas = world.start("Gas", step_size=3600).Profile(values=[8, 8])
        ...     series = world.start("Resampler", from_step=3600, to_step=900).Series(kind="sum")
        ...     store = world.start("Store", step_size=900)
        ...     world.connect(gas, series, "value")
        ...     world.connect(series, store.Table(), "value")
        ...     world.run(until=3600, print_progress=False)
        ...     print(store.results()["value"])
        [2.0, 2.0, 2.0, 2.0]
    """

    def __init__(self) -> None:
        super().__init__({"api_version": "3.0", "type": "hybrid", "models": {}})
        self._waiting: dict[str, SeriesSettings] = {}  # for their first value
        self._batches: list[EntityBatch] = []
        self._eids: set[str] = set()
        self._sources: set[str] = set()
        self._models: dict[Any, Model] = {}
        self._source_steps = SourceSteps()
        self._asked: set[str] = set()  # the outputs that are connected
        self._time = 0
        self._until_the_end = ExitStack()
        self._earlier: list[tuple[int, Bundle]] = []  # what this step has sent before `_time`

    def init(
        self,
        sid: str,
        time_resolution: float = 1.0,
        from_step: Any = None,
        to_step: Any = None,
        start: str | None = None,
        seed: int = 0,
        source: str | None = None,
        early: bool = False,
        **unknown: Any,
    ) -> Any:
        """`source` and `early` are for `connect`, which knows the simulators on both sides."""
        try:
            if unknown:
                raise InputError(
                    f"{next(iter(unknown))!r} is no parameter of the simulator. Give from_step, "
                    "to_step, start and seed here, and the rest to Series()."
                )
            self._timing = Timing.of(from_step, to_step, time_resolution, start, early)
            check_count("seed", seed)
        except InputError as error:
            raise InputError(f"{sid}: {error}") from None
        self._sid, self._seed, self._source_type = sid, seed, source
        # Being woken by one `tick` from a time-based source costs less than by every value.
        trigger = ["tick"] if source == "time-based" else ["tick", "value", "forecast"]
        self.meta["models"]["Series"] = {
            "public": True,
            "params": [*DEFAULTS, "eid"],
            "attrs": ["value", "forecast", "guide", "event", "tick", *sorted(_BUNDLES)],
            "trigger": trigger,
            "non-persistent": ["event", *sorted(_BUNDLES)],
        }
        return self.meta

    def create(self, num: int, model: str, eid: str | None = None, **params: Any) -> Any:
        created = []
        for number in range(num):
            own = eid or f"Series-{len(self._eids)}"
            own += f"-{len(self._eids)}" if own in self._eids else ""
            title = f"{self._sid}.{own}"
            # Entities made in one call under one name still draw apart.
            shared = num > 1 and params.get("name") is not None
            given = params | {"name": f"{params['name']}-{number}"} if shared else params
            try:
                series = make_series(own, title, given, self._timing, self._seed, self._models)
            except InputError as error:
                raise InputError(f"{title}: {error}") from None
            self._waiting[own] = series
            self._eids.add(own)
            created.append({"eid": own, "type": model})
        return created

    def setup_done(self) -> None:
        self._until_the_end.enter_context(collecting_less_often(len(self._eids)))
        if self._source_type is not None:  # `connect` checks the steps of its destinations itself
            return
        kinds = {s.title: s.treatment.kind for s in self._waiting.values()}
        kinds = {title: kind for title, kind in kinds.items() if kind in ADDITIVE}
        for tap in taps_after(self):
            if not tap.is_resampler:
                tap.input_watchers.append(EntityStepCheck(tap, kinds, self._timing.to_step))

    def finalize(self) -> None:
        self._until_the_end.close()

    def step(self, time: int, inputs: Inputs, max_advance: int) -> int:
        stepped = self._source_steps.source_stepped(time, max_advance)
        # mosaik tells when the next of all sources steps, which says nothing about each of many.
        if len(self._sources) > 1 or self._source_type not in (None, "time-based"):
            stepped = None
        next_time = self.advance(time, inputs, stepped)
        self._earlier = []
        if self._may_run_on(time, max_advance):
            while next_time <= max_advance:
                self._earlier.append((self._time, self.bundle()))
                next_time = self.advance(next_time, {}, stepped=False)
        self._source_steps.schedule(next_time)
        return next_time

    def _may_run_on(self, time: int, max_advance: int) -> bool:
        """Whether all steps until the source's next can be taken now, which spares mosaik them.

        Only `connect` can hand values on later, and only a time-based source tells its next step.
        """
        if self._asked != {"all_values"} or self._source_type != "time-based" or self._waiting:
            return False
        source_due = max_advance + 1
        return source_due - time <= self._timing.from_step and all(
            batch.on_edge(source_due) and not batch.guided for batch in self._batches
        )

    def advance(self, time: int, inputs: Inputs, stepped: bool | None) -> int:
        """A step, for a caller who knows whether the source has `stepped`. Returns the next."""
        self._time = time
        if self._waiting:
            self._start_batches(time, inputs)
        due = [batch.step(time, inputs, stepped) for batch in self._batches]
        if self._waiting or not due:
            due.append(time + self._timing.common_step - time % self._timing.common_step)
        next_time = min(due)
        ends_interval = next_time % self._timing.to_step == 0
        if self._timing.early and ends_interval and next_time - 1 > time:
            next_time -= 1
        return next_time

    def bundle(self, only_fresh: bool = False) -> Bundle:
        """Of all that have had a value. `only_fresh` keeps those whose step has just begun."""
        return [
            (batch.eids, batch.forecast() if batch.treatment.horizon else batch.sent)
            for batch in self._batches
            if batch.fresh or not only_fresh
        ]

    def get_data(self, outputs: dict[str, list[str]]) -> Any:
        asked = {attr for attrs in outputs.values() for attr in attrs}
        self._asked |= asked
        data = self._by_entity(asked) if asked - _BUNDLES else {eid: {} for eid in outputs}
        if len(outputs) == len(data) and asked == {"value"}:
            return data
        for eid, attrs in outputs.items() if asked & _BUNDLES else ():
            if "all_values" in attrs:
                idle = [[s.idle] if s.treatment.horizon else s.idle for s in self._waiting.values()]
                now = [*self.bundle(), (list(self._waiting), idle)]
                data[eid]["all_values"] = [*self._earlier, (self._time, now)]
            if "all_events" in attrs and (events := self.bundle(only_fresh=True)):
                data[eid]["all_events"] = [(self._time, events)]
        return {e: {a: data[e][a] for a in attrs if a in data[e]} for e, attrs in outputs.items()}

    def _by_entity(self, asked: set[str]) -> dict[str, dict[str, Any]]:
        data: dict[str, dict[str, Any]] = {}
        for eid, series in self._waiting.items():
            data[eid] = {"value": series.idle, "forecast": [series.idle]}
        for batch in self._batches:
            data.update(zip(batch.eids, [{"value": sent} for sent in batch.sent], strict=True))
            if "event" in asked and batch.fresh:
                for eid, sent in zip(batch.eids, batch.sent, strict=True):
                    data[eid]["event"] = sent
            if "forecast" in asked:
                for eid, forecast in zip(batch.eids, batch.forecast(), strict=True):
                    data[eid]["forecast"] = forecast
        return data

    def _start_batches(self, time: int, inputs: Inputs) -> None:
        batches = defaultdict(list)
        for eid in [eid for eid in inputs if eid in self._waiting]:
            ports = inputs[eid]
            sent = {**ports.get("value", {}), **ports.get("forecast", {})}
            values = [*ports.get("value", {}).values(), *ports.get("forecast", {}).values()]
            sources = frozenset(source.partition(".")[0] for source in sent)
            self._sources |= sources
            if all(value is None for value in values):
                continue
            series = self._waiting.pop(eid)
            forecasts = ports.get("forecast", {}).values()
            foreseen = tuple(len(each) if hasattr(each, "__len__") else 0 for each in forecasts)
            batches[series.treatment, sources, foreseen, len(ports.get("guide", ()))].append(series)
        for (_, _, foreseen, guides), members in batches.items():
            if not self._timing.down:
                self._batches.append(Up(members, self._timing, time, bool(foreseen), bool(guides)))
            elif foreseen or guides:
                raise InputError(
                    f"{members[0].title} downsamples, which needs no forecast and no guide. "
                    "Connect only `value`."
                )
            else:
                self._batches.append(_downsampler(members[0])(members, self._timing, time))


def _downsampler(series: SeriesSettings) -> type[Down]:
    if series.treatment.ahead:
        return Aligned
    return Carried if series.treatment.carries and series.treatment.kind in ADDITIVE else Down
