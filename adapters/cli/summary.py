"""The two lines on standard error: what was understood, and what was written."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.resamplers.core import LABELS, rests_on_limits
from finestep.resamplers.timeseries import nanoseconds, place

from ..files import Reading
from ..files.table.sheet import listing, quote
from ..kind_names import is_power

NAMED = 4  # columns of each kind


def tell(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def understood(data: Reading) -> str:
    index, groups = data.frame.index, dict[str, list[str]]()
    assumed = set(data.assumed).intersection(data.having("mean"))
    for name, kind in data.kinds.items():
        guess = " (assumed: give --kind sum for kWh, --kind step for a price)"
        groups.setdefault(kind + guess * (name in assumed), []).append(name)
    kinds = [f"{listing(names, NAMED)} as kind {kind}" for kind, names in groups.items()]
    form = "%Y-%m-%d %H:%M" + ":%S" * bool(index[0].second or index[-1].second)
    clock = (
        f"{len(index):,} rows, step {data.step}, {index[0]:{form}} to {index[-1]:{form}}, "
        f"zone {index.tz or 'not stated'}, label {' and '.join(sorted(set(data.labels.values())))}"
    )
    return f"Read {'; '.join([*kinds, clock, _gaps(data), *data.notes, *_doubts(data)])}."


def written(before: Reading, after: Reading, method: str | None, output: Path) -> str:
    target = "standard output" if str(output) == "-" else output
    by = f" by method {method}" if method else ""
    parts = [f"Wrote {len(after.frame):,} rows, step {after.step},{by} to {target}", _gaps(after)]
    given, got = energy(before).align(energy(after), "inner")
    pairs = [
        f"{quote(name)} in {given[name]:.10g}, out {got[name]:.10g}"
        + " (value x hours)" * (before.kinds[name] in ("mean", "step"))
        for name in given.index[:NAMED]
    ]
    if len(given) > NAMED:
        change = ((got - given).abs() / given.abs().where(given != 0, 1)).iloc[NAMED:].max()
        pairs.append(f"the other {len(given) - NAMED} differ by at most {100 * change:.6f} %")
    return f"{'; '.join(parts + [f'energy of {pair}' for pair in pairs[:1]] + pairs[1:])}."


def energy(data: Reading) -> pd.Series:
    """Each column's total: sums as they are, means times hours, and what a meter has counted."""
    data = data.differences()
    totals = {}
    hours = _hours(data)
    columns = dict(zip(data.frame, data.frame.to_numpy().T, strict=True))
    for name in data.having("mean", "sum") + list(filter(is_power, data.having("step"))):
        weights = 1 if data.kinds[name] == "sum" else hours[data.labels[name]]
        totals[name] = np.nansum(columns[name] * weights)
    return pd.Series(totals, dtype=float)


def _hours(data: Reading) -> dict[str, np.ndarray | float]:
    """The length of each row's interval, by label."""
    if data.step.fixed:
        return dict.fromkeys(LABELS, data.step.seconds / 3600)
    index = data.frame.index
    _, stamps, rows = place(index, data.step)
    edges = data.step.stamps(int(nanoseconds(index)[0]), -1, len(stamps) + 1, index.tz)
    hours = np.diff(edges) / 3.6e12
    if "middle" in data.labels.values():
        return dict.fromkeys(LABELS, _hours(data.relabelled("start"))["start"])
    return {"start": hours[rows + 1], "end": hours[rows]}


def _gaps(data: Reading) -> str:
    steps = len(place(data.frame.index, data.step)[1])
    missing = steps * data.frame.shape[1] - np.count_nonzero(~np.isnan(data.frame.to_numpy()))
    return f"gaps: {missing:,} value{'s' if missing > 1 else ''} missing" if missing else "no gaps"


def _doubts(data: Reading) -> list[str]:
    """What the values suggest, and only the user can know."""
    means = data.having("mean")[:50]
    held = [name for name in means if rests_on_limits(data.frame[name].dropna().to_numpy())]
    return [f"if {quote(name)} is a schedule, hold it with --kind step" for name in held[:3]]
