"""From a table to the series that the gap methods see."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core.noise import Noise
from ..core.task import Array
from ..timeseries.frames import Table
from .days import DayGrid
from .filler import GappySeries
from .nights import find_nights


def gappy_series(
    table: Table, rows: Sequence[int], guides: Array | None = None, seed: int = 0
) -> Iterator[tuple[GappySeries, float]]:
    """These rows of the table as the methods see them, each with the scale that it was divided by.

    `guides` is (guides, steps), on the table's stamps.
    """
    if guides is None:
        guides = np.empty((0, len(table.stamps)))
    clocks, step_s = DayGrid.clocks(table), table.step.seconds
    first = int(table.stamps[0]) // table.step.ns
    for row in rows:
        name, given = table.names[row], table.values[row]
        scale = 2.0 ** np.frexp(np.nanmax(np.abs(given)))[1]  # a power of 2 rounds nothing
        values = given / scale
        days = DayGrid.best(clocks, values)
        night, asleep = find_nights(values, days, step_s)
        values[asleep] = 0
        others = [not np.array_equal(guide, given, equal_nan=True) for guide in guides]
        noise = Noise.keyed([seed], [name], [None])
        noise = replace(noise, keys=noise.keys ^ noise.fingerprint(values[None]).sum(1))
        series = GappySeries(name, values, night, days, step_s, first, guides[others], noise, seed)
        yield series, scale
