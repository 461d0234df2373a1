"""`mend`: resampled values in place of those that mosaik would hold or sample.

The world keeps its simulators, its entities and its connections. A Resampler that is no part of it
is fed from the source's outputs, and steps just before the destination does.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from finestep.resamplers import InputError
from finestep.resamplers.core import ADDITIVE

from ..mosaik_internals import Link, before_each_run, tap_of
from ..resampler.destination_steps import StepCheck
from ..resampler.kind_choice import choose_kind
from ..resampler.simulator import Resampler
from ..simulators.base import Inputs
from ..tap import Outputs
from .observing import names_of
from .rules import Rule


class MendingError(InputError):
    """A rule does not fit its world."""


@contextmanager
def mend(rules: Iterable[Rule]) -> Iterator[None]:
    """Resample the links that the rules name, in every world that is wired within the block.

    Args:
        rules: The first that fits a link decides. One that fits none is an error before the run.

    Returns:
        A context.

    Examples:
        >>> import mosaik
        >>> homes = "finestep.adapters.simulators"
        >>> simulators = {
        ...     "Gas": {"python": f"{homes}.source:ProfileSource"},
        ...     "Store": {"python": f"{homes}.collector:Collector"},
        ... }
        >>> def heat_kwh():
        ...     with mosaik.World(simulators, skip_greetings=True) as world:
        ...         gas = world.start("Gas", step_size=3600).Profile(values=[8])
        ...         store = world.start("Store", step_size=900)
        ...         world.connect(gas, store.Table(), ("value", "heat_kwh"))
        ...         world.run(until=3600, print_progress=False)
        ...         return sum(store.results()["heat_kwh"])
        >>> with mend([Rule("Gas-*", "value", from_step=3600, to_step=900)]):
        ...     heat_kwh()  # 32 without the rule
        8.0
    """
    mender = _Mender(list(rules))
    try:
        with before_each_run(mender.guarded(mender.prepare)):
            yield
    except SystemExit as end:
        if not end.code:
            mender.finish()
        raise
    mender.finish()


class _Mender:
    def __init__(self, rules: list[Rule]) -> None:
        self._rules, self._worlds = rules, 0
        self._error: MendingError | None = None
        self._logged: set[object] = set()

    def guarded(self, function: Callable[..., None]) -> Callable[..., None]:
        """Keep the function's error too: a framework may log it and end as if all were well."""

        def call(*arguments: Any) -> None:
            try:
                function(*arguments)
            except InputError as error:
                self._error = self._error or MendingError(str(error))
                raise self._error from None

        return call

    def finish(self) -> None:
        if self._error:
            raise self._error
        for rule in self._rules:
            if (rule.world or 1) > self._worlds:
                raise MendingError(
                    f"{rule} is for world {rule.world or 1}, but {self._worlds} ran in this "
                    "process. Check the script's arguments, or audit it again."
                )

    def prepare(self, links: list[Link], until: int, tick_s: float) -> None:
        self._worlds += 1
        rules = [rule for rule in self._rules if rule.world in (None, self._worlds)]
        first_rule = _first_rules(rules, dict.fromkeys(map(names_of, links)))
        alike = defaultdict(list)
        for link in links:
            index = first_rule.get(names_of(link))
            if index is not None and not rules[index].leave_alone:
                # What a weak link sends may come after the destination's step.
                shift = link.shift or int(link.weak)
                alike[index, link.source.sid, link.destination.sid, shift].append(link)
        for (index, _, _, shift), group in alike.items():
            self._attach(rules[index], group, shift, tick_s)

    def _attach(self, rule: Rule, links: list[Link], shift: int, tick_s: float) -> None:
        source, destination = tap_of(links[0].source), tap_of(links[0].destination)
        mended = _MendedLinks(rule, shift, tick_s)
        titles = {}
        for link in links:
            attrs = (link.source_attr, link.destination_attr, link.transform is not None)
            kind = rule.kind or choose_kind(*attrs, self._logged)
            mended.add(link, rule.series_options(kind))
            titles[kind] = f"{source.sid}.{link.source_attr}"
        source.output_watchers.append(mended.collect)
        destination.rewriters.append(self.guarded(mended.rewrite))
        for kind in titles.keys() & ADDITIVE:
            check = StepCheck(destination, kind, int(rule.to_step or 0), titles[kind])
            destination.input_watchers.append(self.guarded(check))


def _first_rules(rules: list[Rule], present: Iterable[Any]) -> dict[tuple[str, ...], int]:
    """By the names of the links that are `present`. Refuses all rules that fit none, together."""
    first: dict[tuple[str, ...], int] = {}
    known = ["{}.{} -> {}.{}".format(*names) for names in present]
    faults = []
    for index, rule in enumerate(rules):
        fitting = list(filter(rule.matches, present))
        first = dict.fromkeys(fitting, index) | first
        if not fitting:
            near = get_close_matches(str(rule), known, n=1)
            hint = f" Did you mean {near[0]}?" if near else ""
            faults.append(f"{rule} matches no link.{hint}")
    if faults:
        raise InputError("\n".join([*faults, "Correct or delete that, or audit the world again."]))
    return first


class _MendedLinks:
    """Those of one rule between two simulators. The source's values count `shift` ticks later."""

    def __init__(self, rule: Rule, shift: int, tick_s: float) -> None:
        self._shift, self._resampler = shift, Resampler()
        start = rule.options.get("start")
        self._resampler.init("finestep", tick_s, rule.from_step, rule.to_step, start)
        self._links: dict[str, Link] = {}  # by Series entity
        self._ports: dict[str, tuple[str, str, str]] = {}  # entity, input and source
        self._queue: deque[tuple[int, Inputs]] = deque()
        self._due = 0

    def add(self, link: Link, options: dict[str, Any]) -> None:
        title = f"{link.source.full_id}.{link.source_attr}"
        (series,) = self._resampler.create(1, "Series", title, name=title, **options)
        self._links[series["eid"]] = link
        self._ports[series["eid"]] = (
            link.destination.eid,
            link.destination_attr,
            link.source.full_id,
        )

    def collect(self, time: int, outputs: Outputs) -> None:
        inputs = {}
        for series, link in self._links.items():
            if link.source_attr in (sent := outputs.get(link.source.eid, ())):
                value = sent[link.source_attr]
                if link.transform and value is not None:
                    value = link.transform.function(value)
                inputs[series] = {"value": {self._ports[series][2]: value}}
        if inputs:
            self._queue.append((time + self._shift, inputs))

    def rewrite(self, time: int, inputs: Inputs) -> None:
        self._step_until(time)
        for eids, values in self._resampler.bundle():
            for series, value in zip(eids, values, strict=True):
                if value is not None:
                    eid, attr, source = self._ports[series]
                    inputs.setdefault(eid, {}).setdefault(attr, {})[source] = value

    def _step_until(self, end: int) -> None:
        queue = self._queue
        while (time := min(queue[0][0], self._due) if queue else self._due) <= end:
            sent: Inputs = {}
            while queue and queue[0][0] == time:
                sent |= queue.popleft()[1]
            self._due = self._resampler.advance(time, sent, stepped=bool(sent))
