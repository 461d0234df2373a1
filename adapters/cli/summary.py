"""The two lines on standard error: what was understood, and what was written."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.resamplers.core import SAMPLED, rests_on_limits
from finestep.resamplers.timeseries import Step, calendar_step, place

from ..files import Reading
from ..files.names import listing, quote
from .totals import figure, totals

NAMED = 4  # columns of each kind
_ROUNDING = 1e-7  # of a total


def tell(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def understood(data: Reading) -> str:
    """Each column's kind and total, the clock, and what each of those was taken from."""
    groups: dict[str, list[str]] = {}
    for name, kind in data.kinds.items():
        groups.setdefault(f"{kind} ({data.origins[name]})", []).append(name)
    kinds = [f"{listing(names, NAMED)} as kind {kind}" for kind, names in groups.items()]
    first = (data.having("mean", "sum", "cumulative") + data.having("step"))[:NAMED]
    amounts = [f"{quote(name)} has {total}" for name, total in totals(data, first).items()]
    parts = [*kinds, *amounts, clock(data), _gaps(data), *data.notes, *_doubts(data)]
    return f"Read {'; '.join(parts)}."


def clock(data: Reading) -> str:
    """The rows, their span, their zone and their label."""
    index = data.frame.index
    form = "%Y-%m-%d %H:%M:%S" if index[0].second or index[-1].second else "%Y-%m-%d %H:%M"
    zone = f"{index.tz} ({data.zone_origin})" if index.tz else "not stated"
    labels = _labels(data)
    label = f", label {' and '.join(labels)} ({data.label_origin})" if labels else ""
    return (
        f"{len(index):,} rows, {_spacing(data)}, {index[0]:{form}} to {index[-1]:{form}}, "
        f"zone {zone}{label}"
    )


def written(before: Reading, after: Reading, method: str | None, output: Path, filled: bool) -> str:
    """The result's size, and its totals beside those that were read."""
    target = "standard output" if str(output) == "-" else output
    by = f" by method {method}" if method else ""
    parts = [f"Wrote {len(after.frame):,} rows, step {after.step},{by} to {target}", _gaps(after)]
    if "end" in _labels(after):  # the file cannot say so itself
        parts.append("stamps mark ends, so read it with --label end")
    shared = [name for name in before.kinds if name in after.kinds]
    given, got = totals(before, shared), totals(after, shared)
    names = [name for name in given if name in got]
    pairs = []
    for name in names[:NAMED]:
        amounts = f"in {figure(given[name].amount)}, out {figure(got[name].amount)}"
        pairs.append(f"{quote(name)} {amounts} {got[name].unit}".strip())
    changes = [abs(got[n].amount - given[n].amount) / (abs(given[n].amount) or 1) for n in names]
    if others := changes[NAMED:]:
        pairs.append(f"the other {len(others)} differ by at most {100 * max(others):.6f} %")
    if max(changes, default=0) > _ROUNDING:
        cause = "estimated gaps" if filled else "intervals that are only partly known"
        pairs.append(f"the difference comes from {cause}")
    parts += [f"energy of {pair}" for pair in pairs[:1]] + pairs[1:]
    return f"{'; '.join(parts + [note for note in after.notes if note not in before.notes])}."


def _labels(data: Reading) -> list[str]:
    """Those of the columns that hold intervals."""
    return sorted({label for name, label in data.labels.items() if data.kinds[name] not in SAMPLED})


def _spacing(data: Reading) -> str:
    if not data.parts:
        return f"step {data.step}"
    name = next(iter(data.having("mean", "sum", "step")), None)
    if name is not None:
        starts, ends = data.intervals(name)
        lengths = np.unique(ends - starts)
        if len(lengths) <= min(3, len(starts) // 3):
            steps = dict.fromkeys(str(calendar_step(data.frame.index[0], n)) for n in lengths[::-1])
            return f"{'steps' if len(steps) > 1 else 'step'} {' and '.join(steps)}"
        if data.frame.index.equals(data.series(name).index):  # the rows state no ends
            outer = 0 if data.labels[name] == "end" else -1
            length = calendar_step(data.frame.index[outer], ends[outer] - starts[outer])
            return f"at irregular times, the {'last' if outer else 'first'} taken to last {length}"
    longest = data.frame.index.diff().max()
    return f"at irregular times, usually {data.step} apart and at most {_in_words(longest)}"


def _in_words(span: pd.Timedelta) -> str:
    """Rounded up to a unit of which it has a few."""
    unit = next((u for u in ("h", "min") if span > 3 * pd.Timedelta(1, u)), "s")
    return str(Step.parse(span.ceil(unit)))


def _gaps(data: Reading) -> str:
    if data.parts:
        missing = sum(own.isna().sum() for own in data.parts.values())
        for name in data.having("mean", "sum", "step"):
            starts, ends = data.intervals(name)
            missing += (
                np.ceil((starts[1:] - ends[:-1]).clip(0) / (ends - starts)[:-1]).astype(int).sum()
            )
    else:
        steps = len(place(data.frame.index, data.step)[1])
        missing = steps * data.frame.shape[1] - np.count_nonzero(~np.isnan(data.frame.to_numpy()))
    return f"gaps: {missing:,} value{'s' if missing > 1 else ''} missing" if missing else "no gaps"


def _doubts(data: Reading) -> list[str]:
    """What the values suggest, and only the user can know."""
    means = data.having("mean")[:50]
    held = [name for name in means if rests_on_limits(data.frame[name].dropna().to_numpy())]
    doubts = [f"if {quote(name)} is a schedule, hold it with --kind step" for name in held[:3]]
    first = data.frame.index[0]
    starts_late = (first - first.normalize()).value == data.step.ns
    if starts_late and data.label_origin == "assumed" and _labels(data):
        doubts.append(f"it begins at {first:%H:%M}, so if its stamps mark ends, give --label end")
    return doubts
