"""What people use instead of finestep. Each goes from (intervals,) to (intervals, factor)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline, PchipInterpolator

from finestep.resamplers.core import Array

# tempdisagg's matrices are dense, so it gets this many fine values at a time.
_DENSE_VALUES = 480


def in_stretches(values: Array, factor: int, refine: Callable[[slice], Array]) -> Array:
    """Apply `refine` to each stretch without a gap. One too short for it is held."""
    fine = np.repeat(values[:, None], factor, axis=1)
    for span in np.ma.clump_unmasked(np.ma.masked_invalid(values)):
        if span.stop - span.start >= 4:
            fine[span] = refine(span).reshape(-1, factor)
    return fine


def through_energy(values: Array, factor: int, interpolator: Any = CubicSpline) -> Array:
    """Interpolate the cumulative energy, and take differences."""

    def refine(span: slice) -> Array:
        energy = np.r_[0, values[span].cumsum()]
        at = np.arange((len(energy) - 1) * factor + 1) / factor
        return np.diff(interpolator(np.arange(len(energy)), energy)(at)) * factor

    return in_stretches(values, factor, refine)


def pchip(values: Array, factor: int) -> Array:
    return through_energy(values, factor, PchipInterpolator)


def disaggregate(values: Array, factor: int, method: str, guide: Array | None = None) -> Array:
    """tempdisagg's `method`, on overlapping pieces whose edges are thrown away."""
    from tempdisagg import TempDisaggModel

    indicator = np.ones((len(values), factor)) if guide is None else guide
    length, margin = max(_DENSE_VALUES // factor, 12), 3

    def solve(start: int, stop: int) -> Array:
        count = stop - start
        table = {
            "Index": np.repeat(np.arange(count) + 2000, factor),
            "Grain": np.tile(np.arange(factor) + 1, count),
            "y": np.repeat(values[start:stop], factor),
            "X": indicator[start:stop].ravel(),
        }
        model = TempDisaggModel(method=method, conversion="average")
        model.fit(pd.DataFrame(table))
        return np.reshape(model.predict(), (count, factor))

    def refine(span: slice) -> Array:
        pieces = []
        for start in range(span.start, span.stop, length):
            low, high = max(start - margin, span.start), min(start + length + margin, span.stop)
            pieces.append(solve(low, high)[start - low :][:length])
        return np.concatenate(pieces)

    return in_stretches(np.where(np.isnan(indicator).any(1), np.nan, values), factor, refine)


def gaussian_noise(values: Array, factor: int, rng: np.random.Generator) -> Array:
    """White noise with no mean in any interval, as large as a spline's error one scale up."""
    groups = values[: len(values) // factor * factor].reshape(-1, factor)
    size = np.nanstd(through_energy(groups.mean(1), factor) - groups) * (factor**-0.5)
    noise = rng.standard_normal((len(values), factor)) * size
    return noise - noise.mean(1, keepdims=True)
