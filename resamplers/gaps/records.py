"""From a table to the series that the gap methods see."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..api import Guides, gather_fine, upsample
from ..contract import LABELS
from ..errors import InputError, check_choice, check_count
from ..frames import Table, title
from ..noise import Noise
from ..split import Split
from ..task import Array
from .days import Days
from .filler import Filler, Record
from .nights import find_nights


def records_of(
    table: Table,
    model: Filler | type[Filler],
    guides: Guides = None,
    label: str = "start",
    seed: int = 0,
    complete_too: bool = False,
) -> Iterator[tuple[int, Record, float]]:
    """Each series that has gaps as the methods see it, with its row and its scale."""
    check_count("seed", seed)
    check_choice("label", label, LABELS)
    if guides is not None and not model.takes_guides:
        raise InputError(f"{model.name!r} cannot use guides. Leave them out, or use 'auto'.")
    helpers = _aligned(guides, table, label)
    clocks, step_s = Days.clocks(table), table.step.seconds
    first = int(table.stamps[0]) // table.step.ns
    for row, (name, given) in enumerate(zip(table.names, table.values, strict=True)):
        missing = np.isnan(given)
        if missing.all():
            raise InputError(
                f"{title(name)} has no values at all, so no method can fill it. Leave it out, or "
                "give it at least one value and use method='linear' with max_gap."
            )
        if not (missing.any() or complete_too):
            continue
        scale = 2.0 ** np.frexp(np.nanmax(np.abs(given)))[1]  # a power of 2 rounds nothing
        values = given / scale
        days = Days.best(clocks, values)
        night, asleep = find_nights(values, days, step_s)
        values[asleep] = 0
        others = [not np.array_equal(guide, given, equal_nan=True) for guide in helpers]
        noise = Noise.keyed([seed], [name], [None])
        noise = replace(noise, keys=noise.keys ^ noise.fingerprint(values[None]).sum(1))
        record = Record(name, values, night, days, step_s, first, helpers[others], noise, seed)
        yield row, record, scale


def _aligned(guides: Guides, table: Table, label: str) -> Array:
    """The guides as (guides, steps) on the table's stamps."""
    if guides is None:
        return np.empty((0, len(table.stamps)))
    if Table.of(guides, what="guides").step.ns > table.step.ns:
        guides = upsample(guides, str(table.step), method="spline", label=label)
    return gather_fine(guides, Split.of(table, table.step, label), "mean", label, "guides")[..., 0]
