"""A reading at another step."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from finestep.resamplers import resample
from finestep.resamplers.timeseries import Step

from .reading import Reading


def at_step(
    reading: Reading, to: str, bounds: Mapping[str, Any] | None = None, **options: Any
) -> Reading:
    """Through `resample`, with these options. Intervals off the clock get start labels."""
    own = reading if reading.centre_ns is None else reading.with_intervals().with_labels("start")
    results = []
    for names in _on_same_rows(own):
        part = own.only(names)
        data = part.frame
        if part.parts:
            columns = {name: each.to_numpy() for name, each in part.parts.items()}
            data = pd.DataFrame(columns, part.parts[names[0]].index)
        limits = {name: pair for name, pair in (bounds or {}).items() if name in names}
        arguments: dict[str, Any] = part.arguments | {"bounds": limits}
        if part.parts or part.having("step"):  # a set-point may be a log
            arguments["step"] = own.given_step
        results.append(resample(data, to, **arguments, **options))
    frame = pd.concat(results, axis=1, sort=True).rename_axis("time")
    if not reading.on_clock:  # its first and last interval are seldom whole
        frame = frame.loc[frame.first_valid_index() : frame.last_valid_index()]
    return with_result(own, frame, to)


def with_result(reading: Reading, frame: pd.DataFrame, to: str) -> Reading:
    """The reading with the library's result at the step `to`, to which a model may add columns."""
    only_samples = reading.having("instant") and not reading.having("mean", "sum")
    kind, label = "instant" if only_samples else "mean", min(reading.labels.values())
    return replace(
        reading,
        frame=frame,
        step=Step.parse(to),
        kinds={name: reading.kinds.get(name, kind) for name in frame},
        labels={name: reading.labels.get(name, label) for name in frame},
        parts={},
        centre_ns=None,
        given_step=to,
    )


def _on_same_rows(reading: Reading) -> list[list[str]]:
    """Neighbouring columns with the same rows. They go together, as they may interact."""
    groups: list[list[str]] = []
    for name in reading.kinds:
        if groups and reading.series(groups[-1][0]).index.equals(reading.series(name).index):
            groups[-1].append(name)
        else:
            groups.append([name])
    return groups
