"""Samples at any times, read off at the stamps of a regular step."""

import numpy as np

from ..core.kinds import unwrap, wrap
from ..core.task import Array


def read_off(
    times: Array, values: Array, stamps: Array, bridged: Array, curve: str, circular: bool = False
) -> Array:
    """The values at `stamps`, on a path through the samples; NaN outside them.

    Args:
        times: Those of the samples, in ns and rising.
        values: The samples. Only "hold" and "linear" take NaN, and give it beside them.
        stamps: Where to read off, in ns.
        bridged: For each sample but the last, whether the way to the next one is known.
        curve: "hold", "linear", or "pchip" for a smooth path that never overshoots.
        circular: Whether the values are angles in degrees.
    """
    before = np.searchsorted(times, stamps, "right") - 1
    exact = (before >= 0) & (times[before] == stamps)
    between = ~exact & (before >= 0) & np.append(bridged, False)[before]
    result = np.where(exact | between, values[before], np.nan)
    if curve == "hold" or not between.any():
        return result
    # Of a dense log, only the samples around the stamps matter.
    near = np.zeros(len(times), bool)
    near[(before[between, None] + np.arange(-1, 3)).clip(0, len(times) - 1)] = True
    seconds, wanted = ((each - times[0]) / 1e9 for each in (times[near], stamps[between]))
    path = unwrap(values[None, near])[0] if circular else values[near]
    if curve == "linear":
        found = np.interp(wanted, seconds, path)
    else:
        from scipy.interpolate import PchipInterpolator

        found = PchipInterpolator(seconds, path)(wanted)
    result[between] = wrap(found, np.fmin.reduce(values)) if circular else found
    return result
