"""What guides say about a series: where they leave their pattern, it leaves its own."""

import numpy as np

from ..task import Array
from .days import ratio
from .filler import Record
from .pattern import blur, other_days, typical

MOST_GUIDES = 3


def choose_guides(record: Record) -> Array:
    """The few guides whose departures from the daily profile are most like the series' own."""
    own = record.values - typical(record.values, record.days)
    scores = np.zeros(len(record.guides))
    for row, guide in enumerate(record.guides):
        both = ~np.isnan(guide + own)
        if both.any() and np.ptp(guide[both]) > 0:
            departure = (guide - typical(guide, record.days))[both]
            scores[row] = ratio(np.abs(departure @ own[both]), np.linalg.norm(departure), 0)
    best = np.argsort(-scores, kind="stable")[:MOST_GUIDES]
    return record.guides[best[scores[best] > 0]]


def guide_terms(residual: Array, departure: Array, record: Record) -> Array:
    """(terms, steps) that may explain `residual`, from one guide's departure from its pattern."""
    days = record.days

    def slope(effect: Array, cause: Array, memory_days: float) -> Array:
        """Of `effect` on `cause` at this time of day and year, as between two roofs."""
        products = np.stack([days.fold(effect * cause), days.fold(0 * effect + cause**2)])
        sums = other_days(np.nan_to_num(products), memory_days)
        above, below = (blur(days.unfold(grid), record, 1) for grid in sums)
        return ratio(above, below + 0.02 * below.mean(), 0)

    # Clouds reach another site earlier or later, and a building follows the weather slowly.
    views = np.stack(
        [
            departure,
            np.append(departure[1:], 0),
            np.append(0, departure[:-1]),
            *(blur(departure, record, hours) for hours in (1, 4, 24)),
        ]
    )
    steady, recent = (slope(residual, departure, memory_days) for memory_days in (20, 7))
    # A clear and an overcast sky need not share one slope.
    size = np.abs(departure)
    size -= typical(size, days)
    bend = slope(residual - recent * departure, size, 15)
    return np.vstack([steady * views, views, recent * departure, size, bend * size])
