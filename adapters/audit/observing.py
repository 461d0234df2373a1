"""`observe`: what each link's source sends, and what its destination gets."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..mosaik_internals import Link, before_each_run, tap_of
from ..simulators.base import Inputs
from ..tap import Outputs
from .findings import ObservedLinks, table_of
from .tally import Tally

_NOTHING: dict[str, Any] = {}


@dataclass
class Audit:
    """What `observe` has seen so far.

    Attributes:
        worlds: How many worlds have run.
        links: A method that gives the rows of `links.csv` as a DataFrame, the worst first.

    Examples:
        >>> with observe() as audit:
        ...     pass  # no world runs
        >>> audit.worlds, len(audit.links())
        (0, 0)
    """

    observed: list[ObservedLinks]
    worlds: int = 0

    def links(self) -> pd.DataFrame:
        """The rows of `links.csv`, the worst first: the links whose steps differ, and events."""
        return table_of(self.observed)


@contextmanager
def observe() -> Iterator[Audit]:
    """Watch every world that is wired and run within the block. Their results stay the same.

    Returns:
        A context, which gives the `Audit`.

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
        >>> with observe() as audit:
        ...     heat_kwh()  # the hour's total is counted four times
        32
        >>> audit.links().energy_error_percent.tolist()
        [300.0]
    """
    audit = Audit([])

    def prepare(links: list[Link], until: int, tick_s: float) -> None:
        audit.worlds += 1
        alike: dict[tuple[str, ...], dict[tuple[str, str], Link]] = defaultdict(dict)
        for link in links:
            alike[names_of(link)][link.source.eid, link.destination.eid] = link
        for group in alike.values():
            audit.observed.append(_watch(list(group.values()), audit.worlds, until, tick_s))

    with before_each_run(prepare):
        yield audit


def names_of(link: Link) -> tuple[str, str, str, str]:
    """The simulators and attributes that a row of `links.csv` names."""
    return link.source.sid, link.source_attr, link.destination.sid, link.destination_attr


def _watch(links: list[Link], world: int, until: int, tick_s: float) -> ObservedLinks:
    """For links between the same simulators and attributes."""
    first = links[0]
    source_attr, destination_attr = first.source_attr, first.destination_attr
    events = not all(link.source.is_persistent(source_attr) for link in links)
    sent, received = Tally(len(links), events), Tally(len(links), events)
    source_eids = [link.source.eid for link in links]
    ports = [(link.destination.eid, link.source.full_id) for link in links]
    transforms = {row: link.transform for row, link in enumerate(links) if link.transform}

    def note_outputs(time: int, outputs: Outputs) -> None:
        try:
            sent.add(time, [outputs[eid][source_attr] for eid in source_eids])
        except KeyError:
            row = [outputs.get(eid, _NOTHING).get(source_attr) for eid in source_eids]
            if any(value is not None for value in row):
                sent.add(time, row)

    def note_inputs(time: int, inputs: Inputs) -> None:
        try:
            row = [inputs[eid][destination_attr][source] for eid, source in ports]
        except KeyError:
            row = [
                inputs.get(eid, _NOTHING).get(destination_attr, _NOTHING).get(source)
                for eid, source in ports
            ]
        for index, transform in transforms.items():  # both ends count in the source's unit
            if row[index] is not None:
                row[index] = transform.given
        received.add(time, row)

    source, destination = tap_of(first.source), tap_of(first.destination)
    source.output_watchers.append(note_outputs)
    destination.input_watchers.append(note_inputs)
    return ObservedLinks(
        world=world,
        until=until,
        tick_s=tick_s,
        source=source,
        source_attr=source_attr,
        destination=destination,
        destination_attr=destination_attr,
        count=len(links),
        shift=max(link.shift for link in links),
        weak=any(link.weak for link in links),
        events=events,
        triggers=any(link.destination.triggered_by(destination_attr) for link in links),
        transformed=bool(transforms),
        sent=sent,
        received=received,
    )
