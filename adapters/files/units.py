"""A column's kind, from its name and unit and from how its values move."""

import re

import numpy as np

from finestep.resamplers.core import Array, rests_on_limits

from ..kind_names import STORAGE, kind_from_name, words

_COUNTER = (
    r"[ck]umul|accum|z(ä|ae)hlerst|meterstand|counter|odometer|lifetime|\b[12]\.8\.\d|meter read"
)


def infer_kind(text: str, values: Array) -> str | None:
    """As `kind_from_name`, where the values too have their say."""
    kind, plain = kind_from_name(text), words(text)
    known = values[~np.isnan(values)]
    if kind in (None, "mean") and rests_on_limits(known):
        stores = re.search(STORAGE, plain)
        # A converter that is driven to its rating in both directions follows a schedule.
        driven = known.max() == -known.min() and np.mean(np.abs(known) == known.max()) > 0.3
        if stores or (driven and (np.diff(known) == 0).any()):
            return "step"
    return (_counter(plain, known, kind) or kind) if kind in (None, "sum") else kind


def _counter(plain: str, known: Array, kind: str | None) -> str | None:
    """Whether the values are a meter's readings: they rise, but for a rare reset."""
    changes = np.diff(known)
    rises, falls = changes[changes > 0], (changes < 0).sum()
    if re.search(_COUNTER, plain):
        return "cumulative" if falls * 5 <= len(rises) else None
    if len(rises) < 2 or falls * 10 > len(rises):
        return None
    far_from_zero = known[0] > 50 * np.median(rises)
    named = re.search(r"total|gesamt|meter|reading|index|register|today", plain)
    if named and not falls and (far_from_zero or len(rises) >= 6):
        return "cumulative"
    # An even ramp, or a short one from near zero, may well be a morning's yield.
    uneven = np.ptp(rises) > 1e-6 * rises.max()
    if not falls and kind and known[0] > 1000 * np.median(rises):
        return "cumulative"
    if not uneven or len(rises) < (5 if far_from_zero and kind else 20):
        return None
    if not falls:
        return "cumulative"
    return "cumulative" if named else "cumulative or sum" if kind else None
