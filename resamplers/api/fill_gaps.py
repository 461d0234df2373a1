"""`fill_gaps` and `gap_mask`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from ..core.contract import Rules
from ..core.errors import InputError, check_count
from ..core.kinds import meter_use
from ..core.meters import without_dropouts
from ..core.methods import Method, method_class, resolve
from ..core.model import FILL_GAPS
from ..core.progress import track
from ..core.task import Array, cut
from ..gaps.by_kind import FILL_BY_KIND, fill_by_kind
from ..gaps.contract import close, unsupported
from ..gaps.filler import Filler, GappySeries
from ..gaps.meters import close_meters, gaps_between_readings
from ..gaps.runs import Runs
from ..gaps.series import gappy_series
from ..timeseries.clock import Step, StepLike
from ..timeseries.columns import (
    Bounds,
    ByColumn,
    Columns,
    batches_of,
    by_column,
    check_meters,
    parse_bounds,
)
from ..timeseries.frames import Data, Table, title
from ..timeseries.result import Piece, assemble
from ..timeseries.split import Split
from .fine_data import Guides, gather_guides
from .upsample import upsample

# Some rows of a table, and the work that fills them. Its input has been checked.
type _Job = tuple[Array, Callable[[], Array]]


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

    # Everything is checked before anything is filled, as filling may take a while.
    planner, jobs = _Planner(table, model, guides, longest, seed), list[_Job]()
    labels = by_column(label, table.names, "label", "start")
    for columns in batches_of(table.names, kind, label):
        Split.of(table, columns, table.step).check_bounds(Rules("mean", limits[columns.rows]))
        jobs += planner.jobs(columns.kind, np.array(columns.rows), labels[columns.rows[0]])

    filled = table.values.copy()
    for rows, job in track(jobs, "Filling gaps", len(jobs), len(jobs) > 3):
        given, found = table.values[rows], job()
        bounded = found.clip(limits[rows, :1], limits[rows, 1:])
        filled[rows] = np.where(found == given, given, bounded)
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
    rows, aligned = np.arange(len(table.names)), _aligned(guides, table, "start")
    return learner.learn(list(gappy_series(table, rows, aligned, seed, singly=True)), **options)


@dataclass(frozen=True)
class _Planner:
    """Finds and checks the gaps of a table's columns, and leaves the filling for later."""

    table: Table
    model: Filler | type[Filler]
    guides: Guides
    longest: int | None  # the longest gap to fill, in steps
    seed: int

    def jobs(self, kind: str, rows: Array, label: str) -> Iterator[_Job]:
        """The work that fills these rows, which share a kind and a label."""
        table = self.table
        if kind == "cumulative":
            yield from self._meter_jobs(rows, label)
            return
        rows = rows[np.isnan(table.values[rows]).any(axis=1)]
        if kind in FILL_BY_KIND:
            values = table.values[rows]
            yield rows, partial(fill_by_kind, kind, values, self._checked_gaps(rows, values))
            return
        for series in self._batches(table, rows, _aligned(self.guides, table, label)):
            gaps = self._checked_gaps(series.rows, series.values)
            yield series.rows, partial(_close_in_own_unit, self.model, series, gaps)

    def _meter_jobs(self, rows: Array, label: str) -> Iterator[_Job]:
        """No gap between two readings is too long, as its total is known."""
        table = self.table
        readings = np.array([without_dropouts(values) for values in table.values[rows]])
        names = [table.names[row] for row in rows]
        meters = Columns("cumulative", label, list(range(len(rows))))
        check_meters(replace(table, values=readings, names=names), meters)
        gaps, use = self._within_limit(gaps_between_readings(readings)), meter_use(readings)
        shaped = (gaps.count() > 0) & (use > 0).any(axis=1) & (self.model.name != "linear")
        lines = gaps.of_series(~shaped)
        yield rows[~shaped], partial(fill_by_kind, "stored", readings[~shaped], lines)
        guides = _aligned(self.guides, table, label)
        if guides is not None and label == "end":  # the use lies in the row of its start
            guides = cut(guides, 1, gaps.size + 1)
        of_use = replace(table, values=use, names=names)
        for series in self._batches(of_use, np.flatnonzero(shaped), guides):
            own = readings[series.rows]
            own_gaps = self._within_limit(gaps_between_readings(own))
            yield rows[series.rows], partial(close_meters, self.model, series, own, own_gaps)

    def _batches(self, table: Table, rows: Array, guides: Array | None) -> Iterator[GappySeries]:
        """A method that must still be trained is trained on each series alone."""
        return gappy_series(table, rows, guides, self.seed, singly=isinstance(self.model, type))

    def _within_limit(self, gaps: Runs) -> Runs:
        return gaps if self.longest is None else gaps.select(gaps.length <= self.longest)

    def _checked_gaps(self, rows: Array, values: Array) -> Runs:
        """The gaps to fill. Without `max_gap`, one with too little data around it is refused."""
        gaps = self._within_limit(Runs.of(np.isnan(values)))
        if self.longest is None and len(refused := unsupported(values, gaps, self.table.step)):
            first = refused.row[0]
            raise _too_long(self.table, rows[first], refused.select(refused.row == first))
        return gaps


def _close_in_own_unit(model: Filler | type[Filler], series: GappySeries, gaps: Runs) -> Array:
    return close(model, series, gaps) * series.scale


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


def _too_long(table: Table, row: int, refused: Runs) -> InputError:
    worst = int(refused.length.argmax())
    steps = int(refused.length[worst])
    start, end = (table.when(table.stamps[at]) for at in refused.start[worst] + np.r_[0, steps - 1])
    more = f" (and {len(refused) - 1} more like it)" if len(refused) > 1 else ""
    return InputError(
        f"{title(table.names[row])} has a gap of {steps:,} values from {start} to {end}{more}: "
        "too long for the known data around it. Give a shorter max_gap to leave it empty, or "
        f"max_gap='{Step(steps * table.step.ns)}' to fill it anyway with method='auto' or 'linear'."
    )


def _like(data: Data, table: Table, values: Array) -> Data:
    return assemble(data, [Piece(list(range(len(values))), table.stamps, values)], table.step)
