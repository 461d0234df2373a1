"""From a table to the series that the gap methods see."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.noise import Noise
from ..core.task import Array
from ..timeseries.frames import Table
from .days import DayGrid, best_clocks
from .filler import GappySeries
from .nights import find_nights

BATCH_VALUES = 32_768  # enough to make up for numpy's cost per call, and few enough for the cache


def gappy_series(
    table: Table,
    rows: Array,
    guides: Array | None = None,
    seed: int = 0,
    *,
    singly: bool = False,
) -> Iterator[GappySeries]:
    """These rows of the table as the methods see them, in batches that follow one clock each.

    `guides` is (guides, steps), on the table's stamps. With `singly`, a batch has one series.
    """
    if guides is None:
        guides = np.empty((0, len(table.stamps)))
    clocks = DayGrid.clocks(table)
    height = 1 if singly else max(BATCH_VALUES // len(table.stamps), 1)
    for top in range(0, len(rows), height):
        block = rows[top : top + height]
        choices = best_clocks(clocks, table.values[block])
        for choice in np.unique(choices):
            yield _batch(table, block[choices == choice], clocks[choice], guides, seed)


def _batch(table: Table, rows: Array, days: DayGrid, guides: Array, seed: int) -> GappySeries:
    given, names = table.values[rows], [table.names[row] for row in rows]
    largest = np.nanmax(np.abs(given), axis=1, keepdims=True)
    scale = 2.0 ** np.frexp(largest)[1]  # a power of 2 rounds nothing
    values = given / scale
    night, asleep = find_nights(values, days, table.step.seconds)
    values[asleep] = 0
    same = (given[:, None] == guides) | (np.isnan(given)[:, None] & np.isnan(guides))
    noise = Noise.keyed([seed] * len(rows), names, [None] * len(rows))
    return GappySeries(
        rows=rows,
        names=names,
        values=values,
        scale=scale,
        night=night,
        days=days,
        step_s=table.step.seconds,
        first=int(table.stamps[0]) // table.step.ns,
        guides=guides,
        is_guide=same.all(axis=2),
        noise=replace(noise, keys=noise.keys ^ noise.fingerprint(values).sum(1)),
        seed=seed,
    )
