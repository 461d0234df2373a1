"""`fill_gaps` and `gap_mask`."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..core.contract import Rules
from ..core.errors import InputError, check_count
from ..core.kinds import meter_use
from ..core.meters import count_on, without_dropouts
from ..core.methods import Method, method_class, resolve
from ..core.model import FILL_GAPS
from ..core.progress import track
from ..core.task import Array, cut
from ..gaps.by_kind import FILL_BY_KIND
from ..gaps.contract import close, unsupported
from ..gaps.filler import Filler
from ..gaps.meters import use_in_gaps
from ..gaps.runs import Runs, interpolate
from ..gaps.series import gappy_series
from ..timeseries.clock import Step, StepLike
from ..timeseries.columns import Bounds, ByColumn, Columns, batches_of, by_column, parse_bounds
from ..timeseries.frames import Data, Table, title
from ..timeseries.result import Piece, assemble
from ..timeseries.split import Split
from .fine_data import Guides, gather_guides
from .upsample import upsample


def fill_gaps(
    data: Data,
    *,
    method: Method = "auto",
    kind: ByColumn = "mean",
    guides: Guides = None,
    bounds: Bounds = None,
    max_gap: StepLike | int | None = None,
    label: ByColumn = "start",
    step: StepLike | None = None,
    seed: int = 0,
) -> Data:
    """Return `data` with a value at every stamp of its span. Known values never change.

    Args:
        data: A Series or DataFrame with a DatetimeIndex. NaN and missing rows are gaps.
        method: A name from `GAP_METHODS`, a model fitted without `to`, or the path of a saved one.
        kind: What a value is, as for `upsample`. The method fills a "mean", a "sum" and an
            "instant". A "step" is held, an "angle" goes the short way round, and a charge goes in
            a straight line. For a "cumulative" meter the method shapes the use, which then meets
            the readings on both sides of the gap. Outside its readings, and at a reset, a meter
            stays NaN. A 0 from which it returns to where it was is a gap, and no reading.
        guides: Series that move with the data, at any step. They may have gaps of their own.
        bounds: (low, high), with None for an open side; or a mapping of those by column.
        max_gap: The longest gap to fill, as a duration or a number of steps; longer ones stay NaN.
            Without it, a gap that is too long for the evidence around it is an error.
        label: Whether stamps mark the "start", the "end" or the "middle" of their interval. It
            matters only for guides at another step.
        step: The data's own step, where its index does not show it.
        seed: For methods that draw or train.

    Returns:
        The data in its own type, names and unit, with a row for every step.

    Examples:
        >>> import pandas as pd
        >>> wind_deg = pd.Series([340, None, 10], pd.date_range("2025", periods=3, freq="h"))
        >>> fill_gaps(wind_deg, kind="angle").tolist()
        [340.0, 355.0, 10.0]
    """
    table = Table.of(data, step)
    model = cast(Filler | type[Filler], resolve(method, FILL_GAPS))
    limits = parse_bounds(bounds, table.names)
    longest = _longest_steps(max_gap, table.step)
    _check_usable(table, model, guides, seed)

    # Every gap is checked before any is filled, as filling may take a while.
    by_method, filled = [], table.values.copy()
    for columns in batches_of(table.names, kind, label):
        Split.of(table, columns, table.step).check_bounds(Rules("mean", limits[columns.rows]))
        rows = [row for row in columns.rows if np.isnan(table.values[row]).any()]
        if columns.kind in FILL_BY_KIND:
            for row in rows:
                gaps = _gaps_to_fill(table, row, table.values[row], longest)
                fill = FILL_BY_KIND[columns.kind](table.values[row], gaps)
                filled[row, gaps.at] = fill.clip(*limits[row])
            continue
        own_label = by_column(label, table.names, "label", "start")[columns.rows[0]]
        if columns.kind == "cumulative":
            for row in columns.rows:
                filled[row] = _filled_meter(table, row, model, guides, own_label, longest, seed)
            continue
        found = gappy_series(table, rows, _aligned(guides, table, own_label), seed)
        for row, (series, scale) in zip(rows, found, strict=True):
            by_method.append(
                (row, series, scale, _gaps_to_fill(table, row, series.values, longest))
            )

    for row, series, scale, gaps in track(
        by_method, "Filling gaps", len(by_method), len(by_method) > 3
    ):
        values = series.values.copy()  # with the nights in which a logger only slept
        if len(gaps):
            ready = model.learn([series]) if isinstance(model, type) else model
            values[gaps.at] = close(ready, series, gaps)
        missing = np.isnan(filled[row])
        filled[row, missing] = (values[missing] * scale).clip(*limits[row])
    return _like(data, table, filled)


def gap_mask(data: Data, *, step: StepLike | None = None) -> Data:
    """Return True for each value that `fill_gaps` has to invent, on the index of its result.

    Args:
        data: A Series or DataFrame with a DatetimeIndex.
        step: The data's own step, where its index does not show it.

    Returns:
        Booleans, in the type and with the names of `data`.

    Examples:
        >>> import pandas as pd
        >>> gap_mask(pd.Series([1, None, 3], pd.date_range("2025", periods=3, freq="h"))).tolist()
        [False, True, False]
    """
    table = Table.of(data, step)
    return _like(data, table, np.isnan(table.values))


def fit_filler(
    method: str, data: Data, guides: Guides, step: StepLike | None, seed: int, **options: Any
) -> Filler:
    """One model from the known stretches of all columns."""
    table, learner = Table.of(data, step), cast(type[Filler], method_class(method, FILL_GAPS))
    _check_usable(table, learner, guides, seed)
    found = gappy_series(table, range(len(table.names)), _aligned(guides, table, "start"), seed)
    return learner.learn([series for series, _ in found], **options)


def _filled_meter(
    table: Table,
    row: int,
    model: Filler | type[Filler],
    guides: Guides,
    label: str,
    longest: int | None,
    seed: int,
) -> Array:
    """A meter's readings. No gap between two of them is too long, as its total is known."""
    readings = without_dropouts(table.values[row])
    holes = Runs.of(np.isnan(readings))
    before, after = holes.ends(readings)
    holes = holes.select(
        (before <= after) & (holes.length <= (np.inf if longest is None else longest))
    )
    use = meter_use(readings)
    if not len(holes) or model.name == "linear" or not (use > 0).any():
        return np.where(holes.mask(), interpolate(readings), readings)
    aligned = _aligned(guides, table, label)
    if aligned is not None and label == "end":  # the use lies in the row of its start
        aligned = cut(aligned, 1, len(readings) + 1)
    of_use = replace(table, values=use[None], names=[table.names[row]])
    series, scale = next(gappy_series(of_use, [0], aligned, seed))
    series = replace(series, values=use / scale)  # a night without readings may have had use
    gaps = Runs(holes.start - 1, holes.stop, holes.size)
    totals = (readings[gaps.stop] - readings[gaps.start]) / scale
    ready = model.learn([series]) if isinstance(model, type) else model
    return count_on(readings, gaps.at, use_in_gaps(ready, series, gaps, totals) * scale)


def _check_usable(table: Table, model: Filler | type[Filler], guides: Guides, seed: int) -> None:
    check_count("seed", seed)
    if guides is not None and not model.takes_guides:
        raise InputError(f"{model.name!r} cannot use guides. Leave them out, or use 'auto'.")
    empty = np.isnan(table.values).all(axis=1)
    if empty.any():
        raise InputError(
            f"{title(table.names[empty.argmax()])} has no values at all, so no method can fill it. "
            "Leave it out, or give it at least one value and use method='linear' with max_gap."
        )


def _aligned(guides: Guides, table: Table, label: str) -> Array | None:
    """The guides as (guides, steps) on the table's stamps."""
    if guides is None:
        return None
    if Table.of(guides, what="guides").step.ns > table.step.ns:
        guides = upsample(guides, str(table.step), method="spline", label=label)
    return gather_guides(guides, Split.of(table, Columns("mean", label, []), table.step))[..., 0]


def _longest_steps(max_gap: StepLike | int | None, step: Step) -> int | None:
    if isinstance(max_gap, int | np.integer) and not isinstance(max_gap, np.timedelta64):
        check_count("max_gap", max_gap)
        return int(max_gap)
    return None if max_gap is None else Step.parse(max_gap, "`max_gap`").ns // step.ns


def _gaps_to_fill(table: Table, row: int, values: Array, longest: int | None) -> Runs:
    """Those of up to `longest` steps. Without that limit, one with too little around is refused."""
    gaps = Runs.of(np.isnan(values))
    if longest is not None:
        return gaps.select(gaps.length <= longest)
    refused = unsupported(values, gaps, table.step)
    if not len(refused):
        return gaps
    worst = int(refused.length.argmax())
    steps = int(refused.length[worst])
    start, end = (table.when(table.stamps[at]) for at in refused.start[worst] + np.r_[0, steps - 1])
    more = f" (and {len(refused) - 1} more like it)" if len(refused) > 1 else ""
    raise InputError(
        f"{title(table.names[row])} has a gap of {steps:,} values from {start} to {end}{more}: "
        "too long for the known data around it. Give a shorter max_gap to leave it empty, or "
        f"max_gap='{Step(steps * table.step.ns)}' to fill it anyway with method='auto' or 'linear'."
    )


def _like(data: Data, table: Table, values: Array) -> Data:
    return assemble(data, [Piece(list(range(len(values))), table.stamps, values)], table.step)
