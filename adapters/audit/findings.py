"""From what was observed to the rows of `links.csv`."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers.core import ADDITIVE

from ..resampler.kind_choice import kind_of_link
from ..resampler.options import CARRY
from ..tap import Tap
from .tally import Tally

NAMES = ["source", "source_attribute", "destination", "destination_attribute"]
STEPS = ["from_step", "to_step"]
ERRORS = ["energy_error_percent", "peak_error_percent"]
_AMOUNTS = ["energy_sent", "energy_received", "peak_sent", "peak_received"]
COLUMNS = [
    *NAMES,
    *STEPS,
    "kind",
    "method",
    *ERRORS,
    *_AMOUNTS,
    "links",
    "world",
    "note",
    "connect",
]
_WITH_ENERGY = (*ADDITIVE, "step")  # a schedule of power has some too


@dataclass(frozen=True)
class ObservedLinks:
    """All links of a world between the same simulators and attributes."""

    world: int  # 1 for the first that the script runs
    until: int
    tick_s: float
    source: Tap
    source_attr: str
    destination: Tap
    destination_attr: str
    count: int
    shift: int
    weak: bool
    events: bool  # the source's output does not hold
    triggers: bool  # the input wakes the destination
    transformed: bool
    sent: Tally
    received: Tally

    @property
    def end(self) -> int:
        """The time that both simulators have reached: `until`, unless the world has failed."""
        dues = [tap.due for tap in (self.source, self.destination) if tap.due is not None]
        return min([self.until, *dues])


def table_of(observed: list[ObservedLinks]) -> pd.DataFrame:
    """A row for all whose steps differ or that carry events, the largest error first."""
    rows = [row for links in observed if (row := _row(links)) is not None]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table = table.astype(dict.fromkeys(STEPS, "Int64") | dict.fromkeys(ERRORS + _AMOUNTS, float))
    steps = table[STEPS].astype(float)
    rank = pd.DataFrame(
        {
            "error": table[ERRORS].abs().max(axis=1).fillna(0),
            "mendable": table.method != "",
            "factor": steps.max(axis=1) / steps.min(axis=1),
        }
    )
    return table.loc[rank.sort_values(list(rank), ascending=False).index].reset_index(drop=True)


def _row(links: ObservedLinks) -> dict[str, Any] | None:
    from_step = _usual_step(links.sent, links.source)
    to_step = _usual_step(links.received, links.destination)
    in_step = from_step == to_step and links.sent.steps.keys() <= {from_step}
    if not links.events and (in_step or links.sent.steps == links.received.steps):
        return None
    if links.destination.time < 0 and not links.events:  # the world failed before its first step
        return None
    names = (links.source.sid, links.source_attr, links.destination.sid, links.destination_attr)
    row: dict[str, Any] = dict(zip(NAMES, names, strict=True))
    row |= {"from_step": from_step, "to_step": to_step, "links": links.count, "world": links.world}
    row |= {"kind": "", "method": "", "connect": ""}
    if payload := links.sent.payload:
        return row | {"note": f"left alone: {payload}"}

    named = kind_of_link(links.source_attr, links.destination_attr, links.transformed)
    switch = links.sent.types and links.sent.types <= {bool, np.bool_}
    kind = row["kind"] = "step" if switch else named or "mean"
    row |= _figures(links, kind, from_step, to_step)
    obstacle = _obstacle(links, kind)
    if obstacle or not from_step or not to_step:
        return row | {"note": f"left alone: {obstacle or 'too few steps'}"}

    down = to_step > from_step
    row["method"] = CARRY if down else "auto"
    notes = [f"sampled every {to_step / from_step:g} steps" if down else "held flat"]
    if not (named or switch):
        notes.append("the kind is a guess: make it sum if each value is a total for its step")
    if down and kind == "step" and row["energy_error_percent"]:
        notes.append("finestep run samples it too: make the kind mean to keep its energy")
    return row | {"note": "; ".join(notes), "connect": _connect_line(links, row)}


def _usual_step(tally: Tally, simulator: Tap) -> int | None:
    tally.settle()
    if tally.steps:
        return tally.steps.most_common(1)[0][0]
    asked = (simulator.due or 0) - simulator.time
    return asked if simulator.time_based and simulator.time >= 0 and asked > 0 else None


def _obstacle(links: ObservedLinks, kind: str) -> str | None:
    """Why resampling these links unasked could do harm."""
    obstacles = {
        "events": links.events,
        "the input wakes the destination": links.triggers,
        "a weak link": links.weak,
        "the steps vary": len(links.sent.steps) > 1 or len(links.received.steps) > 1,
        "no values": not links.sent.types,
        "choose the kind, and a method": " or " in kind,
    }
    return next((reason for reason, holds in obstacles.items() if holds), None)


def _figures(
    links: ObservedLinks, kind: str, from_step: int | None, to_step: int | None
) -> dict[str, float]:
    sent = links.sent.totals(links.end, from_step)
    received = links.received.totals(links.end, to_step)
    energies, peaks = [math.nan, math.nan], [sent.peak, received.peak]
    if kind == "sum":
        energies = [sent.counted, received.counted]
        if from_step and to_step and not links.events:  # as totals of the source's step
            peaks[1] *= from_step / to_step
    elif kind in _WITH_ENERGY:
        energies = [totals.held * links.tick_s / 3600 for totals in (sent, received)]
    errors = [_error_percent(*energies), _error_percent(*peaks)]
    return dict(zip(ERRORS + _AMOUNTS, errors + energies + peaks, strict=True))


def _error_percent(sent: float, received: float) -> float:
    if sent == 0:
        return 0.0 if received == 0 else math.copysign(math.inf, received)
    return round(100 * (received / sent - 1), 9) + 0.0  # without the sums' rounding errors


def _connect_line(links: ObservedLinks, row: dict[str, Any]) -> str:
    source, destination = (
        json.dumps(attr, ensure_ascii=False) for attr in (links.source_attr, links.destination_attr)
    )
    arguments = [source if source == destination else f"({source}, {destination})"]
    arguments += [f"{name}={json.dumps(row[name])}" for name in (*STEPS, "kind", "method")]
    if links.shift:
        arguments += [f"time_shifted={links.shift}", "initial_data=initial_data"]
    if links.transformed:
        arguments += ["transform=transform"]
    return f"connect(world, source, destination, {', '.join(arguments)})"
