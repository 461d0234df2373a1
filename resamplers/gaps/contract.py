"""The contract, written once around the gap methods: evidence, nights, range and bounds."""

import numpy as np

from ..clock import DAY_NS, Step
from ..limits import swings
from ..task import Array
from .filler import Filler, Record
from .runs import Runs

LONGEST_NS = 56 * DAY_NS  # beyond this the season has changed
ALWAYS_STEPS = 6  # so short a gap needs no more evidence than its ends
EVIDENCE_REACH = 3  # in gap lengths, on each side


def unsupported(values: Array, gaps: Runs, step: Step) -> Runs:
    """The gaps that are longer than the known data around them, or than eight weeks."""
    reach = EVIDENCE_REACH * gaps.length
    known = Runs(gaps.start - reach, gaps.stop + reach, gaps.size).total(~np.isnan(values))
    longest = np.minimum(known, LONGEST_NS // step.ns)
    return gaps.select(gaps.length > np.maximum(longest, ALWAYS_STEPS))


def close(model: Filler, record: Record, gaps: Runs) -> Array:
    """Run `model`, and make its answer obey the rules."""
    values = record.values
    known = values[~np.isnan(values)]
    lowest, highest = known.min(), known.max()
    if lowest == highest:
        return np.full(len(gaps.at), lowest)
    fill = model.fill(record, gaps)
    ends = gaps.ends(values)
    if not swings(lowest, highest):
        # A standby draw at night is no licence for the wrong sign by day.
        sign = 1 if highest > -lowest else -1
        floor = np.fmin(np.fmin(*(sign * ends)), 0)
        fill = sign * np.maximum(sign * fill, floor[gaps.run])
    night = record.night[gaps.at]
    fill = np.where(np.isnan(night), fill, night).clip(lowest, highest)
    if (np.diff(known) >= 0).all():  # a meter's register never runs backwards
        fill = np.fmin(np.fmax(fill, ends[0, gaps.run]), ends[1, gaps.run])
        fill = np.maximum.accumulate(fill)
    return fill
