"""The same intervals, stamped at another point: their start, their middle or their end."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from finestep.resamplers import InputError, upsample
from finestep.resamplers.core import SAMPLED
from finestep.resamplers.timeseries import Step, nanoseconds, to_index

if TYPE_CHECKING:
    from .reading import Reading

_HALF_STEPS_IN = {"start": 0, "middle": 1, "end": 2}  # how far into its interval a stamp lies


def relabelled(reading: Reading, label: str) -> Reading:
    """See `Reading.relabelled`."""
    if reading.parts:
        return reading.with_intervals().with_labels(label)
    frame, labels = reading.frame, reading.labels
    # A charge at the end of its interval keeps its row, as its power does.
    moving = [n for n, kind in reading.kinds.items() if kind not in SAMPLED and labels[n] != label]
    if moving:
        frame, old_labels = reading.gapless(), sorted({labels[name] for name in moving})
        parts = []
        for old in old_labels:
            names = [name for name in moving if labels[name] == old]
            parts.append(frame[names].set_axis(_moved(frame.index, reading.step, old, label)))
        staying = [name for name in frame if name not in moving]
        if staying and "middle" in (label, *old_labels):
            parts.append(_at_half_steps(reading.only(staying)).reindex(parts[0].index))
        elif staying:
            parts.append(frame[staying])
        frame = pd.concat(parts, axis=1, sort=True)[frame.columns]
    return replace(reading, frame=frame, centre_ns=None).with_labels(label)


def shifted(index: pd.DatetimeIndex, step: Step, count: int) -> pd.DatetimeIndex:
    """A gapless index, `count` steps later."""
    stamps = step.stamps(int(nanoseconds(index[:1])[0]), count, count + len(index), index.tz)
    return to_index(stamps, index.tz).rename(index.name)


def _moved(index: pd.DatetimeIndex, step: Step, old: str, new: str) -> pd.DatetimeIndex:
    """A gapless index of stamps with the label `old`, as those with the label `new`."""
    whole, half = divmod(_HALF_STEPS_IN[new] - _HALF_STEPS_IN[old], 2)
    if half:
        first = step.half_step_from(int(nanoseconds(index[:1])[0]), 1, index.tz)
        index = to_index(step.stamps(first, 0, len(index), index.tz), index.tz).rename(index.name)
    return shifted(index, step, whole)


def _at_half_steps(samples: Reading) -> pd.DataFrame:
    """The samples with one more between each two, so that they share the others' new stamps."""
    if not samples.step.fixed or set(samples.kinds.values()) - set(SAMPLED):
        raise InputError(
            "Columns with the label 'middle' share no stamps with the others here. "
            "Give all one label, or choose them with --column."
        )
    half = str(Step(samples.step.ns // 2))
    return upsample(samples.frame, half, method="linear", **samples.arguments)
