"""`resample`."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.kinds import INTERPOLATED, check_meter, count_meter_changes, meter_use
from ..core.meters import without_dropouts
from ..core.methods import Method, resolve
from ..core.progress import MANY_COLUMNS, track
from ..core.task import Array
from ..timeseries.clock import Step, StepLike, to_index
from ..timeseries.columns import Bounds, ByColumn, Columns, batches_of, parse_bounds
from ..timeseries.frames import Data, Table, names_of, numbers_of, title
from ..timeseries.intervals import Intervals
from ..timeseries.regrid import clock_edges
from ..timeseries.result import Piece, assemble, labelled
from ..timeseries.rows import Rows
from ..timeseries.samples import read_off
from ..upsamplers.clear_sky import Location
from .downsample import downsample
from .fill_gaps import fill_gaps
from .fine_data import Guides
from .uneven import Shaping, shaped_pieces
from .upsample import upsample


def resample(
    data: Data,
    to: StepLike,
    *,
    method: Method = "auto",
    kind: ByColumn = "mean",
    label: ByColumn = "start",
    max_gap: StepLike | None = None,
    bounds: Bounds = None,
    guides: Guides = None,
    location: Location | None = None,
    step: StepLike | None = None,
    seed: int = 0,
) -> Data:
    """Return `data`, at any spacing, on the regular step `to`. Each interval keeps its total.

    Longer intervals are upsampled, and learn from the finer part of the series. Shorter ones are
    joined, and values that are already at `to` stay. An interval that is not wholly known is NaN.

    Args:
        data: A Series or DataFrame with a DatetimeIndex, or with an IntervalIndex of times.
        to: The new step, such as "15min". Its intervals count from local midnight.
        method: A name from `METHODS`, a fitted model, or the path of a saved one.
        kind: What a value is, as for `upsample`.
        label: Whether stamps, in and out, mark the "start" or the "end" of their interval.
        max_gap: How far a log at irregular times is trusted, as a duration. A "mean" or a "step"
            lasts no longer. Totals, samples and readings that lie further apart leave a gap.
        bounds: (low, high) for the new values, in their unit, with None for an open side.
        guides: Series at the step `to`, or finer, that move with the data.
        location: (latitude, longitude) in degrees, to use the clear sky as a guide.
        step: The data's one step, so that all longer spacings are gaps. Or "irregular", so that
            each row lasts until the next. Needed only where the stamps cannot tell.
        seed: For methods that draw or train.

    Returns:
        The values on the step `to`, in the type, names, unit and time zone of `data`.

    Examples:
        >>> import pandas as pd
        >>> edges = pd.to_datetime(["2025-01-01", "2025-01-03", "2025-01-04"])
        >>> bills_kwh = pd.Series([20, 7], pd.IntervalIndex.from_breaks(edges))
        >>> resample(bills_kwh, "1D", kind="sum", method="hold").tolist()
        [10.0, 10.0, 7.0]
    """
    names, target = names_of(data), Step.parse(to, "`to`")
    longest_ns = None if max_gap is None else Step.parse(max_gap, "`max_gap`").ns
    batches, limits = batches_of(names, kind, label), parse_bounds(bounds, names)
    resolve(method)
    options = {"method": method, "guides": guides, "location": location, "seed": seed}
    rows = Rows.of(data.index, step, {columns.kind for columns in batches}, longest_ns)
    labels = {columns.label for columns in batches}
    if (stamps := rows.regular_stamps(target, labels)) is not None:
        assert rows.step is not None
        regular = data.set_axis(stamps)
        return _regular(regular, rows.step, target, kind, label, max_gap, bounds, options)

    values, pieces = numbers_of(data, names), []
    for columns in batches:
        own = options | {"guides": _at_starts(guides, columns.guide_label)}
        for row in track(columns.rows, "Resampling", len(columns.rows), len(names) > MANY_COLUMNS):
            convert = _BY_KIND[columns.kind]
            shaping = Shaping(target, limits[row], own)
            stamps, result = convert(rows, names[row], values[row], columns, shaping)
            pieces.append(Piece([row], stamps, result[None]))
    return assemble(data.iloc[:1].set_axis(rows.index[:1]), pieces, target)


def _of_intervals(
    rows: Rows, name: Hashable, values: Array, columns: Columns, shaping: Shaping
) -> tuple[Array, Array]:
    """Means, totals and set-points: the new stamps, and their values."""
    to, zone, totals = shaping.to, rows.index.tz, columns.kind == "sum"
    starts, ends = rows.intervals(columns.label, columns.kind)
    if totals:
        values = np.where(rows.too_long(ends - starts), np.nan, values)
    if columns.kind == "step":
        shaping = replace(shaping, options={"method": "hold"})
    intervals = Intervals.of(name, starts, ends, values, zone, to.ns if totals else None)
    pieces = shaped_pieces(intervals, shaping)
    grid, result = pieces.edges[pieces.cuts], pieces.means()
    if totals:
        result *= np.diff(grid) / to.ns
    if totals and not to.fixed:  # a total that is already at `to` stays, to the last digit
        cells = np.searchsorted(grid, starts).clip(max=len(result) - 1)
        same = (grid[cells] == starts) & (grid[cells + 1] == ends) & ~np.isnan(values)
        result[cells[same]] = values[same]
    return labelled(grid, columns.label, to, zone), result


def _of_samples(
    rows: Rows, name: Hashable, values: Array, columns: Columns, shaping: Shaping
) -> tuple[Array, Array]:
    """Samples and charges, on a path through them."""
    kind, to, zone = columns.kind, shaping.to, rows.index.tz
    times, bridged = rows.samples(kind, columns.label)
    grid = clock_edges(int(times[0]), int(times[-1]), to, zone)
    stamps = grid[(grid >= times[0]) & (grid <= times[-1])]
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < len(values):  # in a log, a row may be there for another column's sake
        next_too = np.diff(known) == 1
        bridged = np.where(next_too, bridged[known[:-1]], rows.steps is None)
        times, values = times[known], values[known]
    bridged = bridged & ~rows.too_long(np.diff(times))
    curve = shaping.options["method"] if kind in INTERPOLATED else "linear"
    if curve not in ("hold", "linear"):
        curve = "pchip"
    result = np.full(len(stamps), np.nan)
    if len(known):
        result = read_off(times, values, stamps, bridged, curve, kind == "angle")
    if kind == "stored-end" and len(stamps):
        edges = np.append(to.stamps(int(stamps[0]), -1, 0, zone), stamps)
        stamps = labelled(edges, columns.label, to, zone)
    return stamps, result.clip(*shaping.bounds)


def _of_meter(
    rows: Rows, name: Hashable, values: Array, columns: Columns, shaping: Shaping
) -> tuple[Array, Array]:
    """A meter's readings: the use between two of them is an interval with a known total."""
    to, times = shaping.to, rows.samples(columns.kind, columns.label)[0]
    readings = without_dropouts(values)
    if np.isnan(readings).any():
        times, readings = times[~np.isnan(readings)], readings[~np.isnan(readings)]
    if len(readings) < 2:
        raise InputError(f"{title(name)} has fewer than two readings. Leave it out.")
    use = meter_use(readings)[:-1]
    if np.isnan(use).any():
        check_meter(title(name), *count_meter_changes(readings[:-1], readings[1:]))
    use[rows.too_long(np.diff(times))] = np.nan
    intervals = Intervals.of(name, times[:-1], times[1:], use, rows.index.tz, to.ns)
    pieces = shaped_pieces(intervals, replace(shaping, bounds=np.array([0, np.inf])))
    cuts = pieces.cuts[(pieces.cuts >= pieces.counts[0]) & (pieces.edges[pieces.cuts] <= times[-1])]
    stamps = pieces.edges[cuts]
    before = np.searchsorted(times, stamps, "right") - 1
    counted = np.append(0, np.nan_to_num(pieces.levels * (pieces.lengths / to.ns)).cumsum())
    since = counted[cuts] - counted[np.searchsorted(pieces.edges, times[before])]
    result = readings[before] + np.minimum(since, np.append(use, 0)[before])
    result = np.minimum(result, readings.take(before + 1, mode="clip"))  # against rounding
    return stamps, np.where(stamps == times[before], readings[before], result)


_BY_KIND = {
    **dict.fromkeys(("mean", "sum", "step"), _of_intervals),
    **dict.fromkeys(("instant", "angle", "stored", "stored-end"), _of_samples),
    "cumulative": _of_meter,
}


def _regular(
    data: Data,
    step: Step,
    to: Step,
    kind: ByColumn,
    label: ByColumn,
    max_gap: StepLike | None,
    bounds: Bounds,
    options: dict[str, Any],
) -> Data:
    """Data at one step. A meter's gaps have a known total, so they are closed first."""
    shared: dict[str, Any] = {"kind": kind, "label": label, "step": str(step)}
    table = Table.of(data, step)
    meters = [
        row
        for c in batches_of(table.names, kind, label)
        if c.kind == "cumulative"
        for row in c.rows
    ]
    meters = [row for row in meters if not np.isnan(table.values[row]).all()]
    if meters:
        values, index = table.values.copy(), to_index(table.stamps, table.zone)
        filler = {"realistic": "realistic", "auto": "auto"}.get(str(options["method"]), "linear")
        readings = pd.DataFrame(values[meters].T, index, [table.names[row] for row in meters])
        values[meters] = fill_gaps(
            readings,
            method=filler,
            kind="cumulative",
            max_gap=max_gap,
            step=str(step),
            seed=options["seed"],
        ).T
        data = assemble(data, [Piece(list(range(len(values))), table.stamps, values)], step)
    if to.ns > step.ns:
        return downsample(data, str(to), **shared)
    return upsample(data, str(to), bounds=bounds, **shared, **options)


def _at_starts(guides: Guides, label: str) -> Guides:
    if guides is None or label == "start":
        return guides
    table = Table.of(guides, what="guides")
    return pd.DataFrame(table.values.T, to_index(table.edges(label)[:-1], table.zone), table.names)
