"""What a value can be. The library, the Resampler and the command line share these names."""

import numpy as np

from .errors import InputError
from .task import Array

KINDS = (
    "mean",  # the average over an interval: kW
    "sum",  # the total of an interval: kWh
    "instant",  # a sample at its stamp: °C
    "angle",  # a sample in degrees: a wind direction
    "step",  # holds for its whole interval: a price, a set-point
    "cumulative",  # a meter's reading at its stamp
    "stored",  # a store's charge at its stamp
    "stored-end",  # a store's charge at the end of the row's interval, as in PyPSA
)
LABELS = ("start", "end", "middle")  # which point of its interval a stamp marks

ADDITIVE = ("mean", "sum")  # several series of these add up to one of the same kind
SAMPLED = ("instant", "angle", "cumulative", "stored")  # a value belongs to its stamp
# The method decides the fine values of these. The other kinds are held, or go in straight lines.
SHAPED = ("mean", "sum", "instant", "angle", "cumulative")
# Methods get these as samples. They get a meter as its use in each interval.
INTERPOLATED = ("instant", "angle")


def unwrap(degrees: Array) -> Array:
    """Angles (series, stamps) without jumps, so that each step goes the short way round."""
    turns = np.round(np.nan_to_num(np.diff(degrees, prepend=degrees[:, :1])) / 360)
    return degrees - 360 * turns.cumsum(1)


def wrap(degrees: Array, lowest_given: Array | float) -> Array:
    """Angles from 0 to 360, or from -180 to 180 where the user's own go below zero."""
    origin = np.where(lowest_given < 0, -180.0, 0.0)
    return (degrees - origin) % 360 % 360 + origin  # the first % can round up to 360


def meter_use(readings: Array) -> Array:
    """What passed from each reading to the next; NaN after the last one, and at a reset."""
    use = np.diff(readings, append=np.nan)
    return np.where(use >= 0, use, np.nan)


def is_reset(before: Array, after: Array) -> Array:
    """At a reset a meter starts again near zero, so it loses more than half of its reading."""
    return (after < before) & (np.abs(after) < before / 2)


def count_meter_changes(before: Array, after: Array) -> Array:
    """(3, series): the rises, the resets and the other falls between these readings."""
    resets = is_reset(before, after)
    return np.array([after > before, resets, (after < before) & ~resets]).sum(-1)


def check_meter(title: str, rises: int, resets: int, other_falls: int) -> None:
    """Refuse readings that fall more often than resets and rare corrections explain."""
    if 10 * other_falls > rises or 5 * (resets - 1) > rises:
        raise InputError(
            f"{title} is no meter, as kind 'cumulative' says: its readings fall "
            f"{resets + other_falls:,} times, and rise {rises:,} times. If it is the use in each "
            "interval, its kind is 'sum'. A charge is 'stored'. Negate a meter that counts down."
        )


def rests_on_limits(known: Array) -> bool:
    """Whether power swings both ways and keeps returning to its extreme, as a schedule does."""
    size = np.abs(known)
    both_ways = len(known) > 0 and known.min() < 0 < known.max()
    return bool(both_ways and (size == size.max()).sum() >= max(2, len(known) / 50))
