"""Filling the gaps of pandas data."""

from typing import Any

import numpy as np

from ..api import Guides
from ..clock import Step, StepLike
from ..contract import Rules
from ..errors import InputError, check_count
from ..frames import Bounds, Data, Piece, Table, assemble, parse_bounds, title
from ..methods import Method, resolve_filler
from ..progress import track
from ..split import Split
from ..task import Array
from .contract import close, unsupported
from .filler import Filler, Record
from .records import records_of
from .runs import Runs


def fill_gaps(
    data: Data,
    *,
    method: Method = "auto",
    guides: Guides = None,
    bounds: Bounds = None,
    max_gap: StepLike | int | None = None,
    label: str = "start",
    step: StepLike | None = None,
    seed: int = 0,
) -> Data:
    """Return `data` with a value at every stamp of its span. Known values never change.

    Args:
        data: A Series or DataFrame with a DatetimeIndex. NaN and missing rows are gaps.
        method: A name from `GAP_METHODS`, a model fitted without `to`, or the path of a saved one.
        guides: Series that move with the data, at any step. They may have gaps of their own.
        bounds: (low, high), with None for an open side; or a mapping of those by column.
        max_gap: The longest gap to fill, as a duration or a number of steps; longer ones stay NaN.
            Without it, a gap that is too long for the evidence around it is an error.
        label: Whether stamps mark the "start" or the "end" of their interval. It matters only
            for guides at another step.
        step: The data's own step, where its index does not show it.
        seed: For methods that draw or train.
    """
    table = Table.of(data, step)
    model = resolve_filler(method)
    limits = parse_bounds(bounds, table.names)
    Split.of(table, table.step, "start").check_bounds(
        list(range(len(limits))), Rules("mean", limits)
    )
    longest = _longest_steps(max_gap, table.step)
    jobs = []
    for row, record, scale in records_of(table, model, guides, label, seed):
        gaps = Runs.of(np.isnan(record.values))
        if longest is None:
            _check_evidence(table, record, gaps)
        else:
            gaps = gaps.select(gaps.length <= longest)
        jobs.append((row, record, scale, gaps))

    filled = table.values.copy()
    for row, record, scale, gaps in track(jobs, "Filling gaps", len(jobs), len(jobs) > 3):
        values = record.values.copy()
        if len(gaps):
            ready = model.learn([record]) if isinstance(model, type) else model
            values[gaps.at] = close(ready, record, gaps)
        missing = np.isnan(filled[row])
        filled[row, missing] = (values[missing] * scale).clip(*limits[row])
    return _like(data, table, filled)


def gap_mask(data: Data, *, step: StepLike | None = None) -> Data:
    """Return True for each value that `fill_gaps` has to invent, on the index of its result."""
    table = Table.of(data, step)
    return _like(data, table, np.isnan(table.values))


def fit_filler(
    learner: Any, data: Data, guides: Guides, step: StepLike | None, seed: int, **options: Any
) -> Filler:
    """One model of the class `learner` from the known stretches of all columns."""
    found = records_of(Table.of(data, step), learner, guides, "start", seed, complete_too=True)
    return learner.learn([record for _, record, _ in found], **options)


def _longest_steps(max_gap: StepLike | int | None, step: Step) -> int | None:
    if isinstance(max_gap, int | np.integer) and not isinstance(max_gap, np.timedelta64):
        check_count("max_gap", max_gap)
        return int(max_gap)
    return None if max_gap is None else Step.parse(max_gap, "`max_gap`").ns // step.ns


def _check_evidence(table: Table, record: Record, gaps: Runs) -> None:
    refused = unsupported(record.values, gaps, table.step)
    if not len(refused):
        return
    worst = int(refused.length.argmax())
    steps = int(refused.length[worst])
    start, end = (table.when(table.stamps[at]) for at in refused.start[worst] + np.r_[0, steps - 1])
    more = f" (and {len(refused) - 1} more like it)" if len(refused) > 1 else ""
    raise InputError(
        f"{title(record.name)} has a gap of {steps:,} values from {start} to {end}{more}: too long "
        "for the known data around it. Give a shorter max_gap to leave it empty, or "
        f"max_gap='{Step(steps * table.step.ns)}' to fill it anyway with method='auto' or 'linear'."
    )


def _like(data: Data, table: Table, values: Array) -> Data:
    return assemble(data, [Piece(list(range(len(values))), table.stamps, values)], table.step)
