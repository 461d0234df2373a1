"""What the feeder pays."""

from typing import Any

import numpy as np

LEVIES_EUR_KWH = 0.22  # on top of the day-ahead price
FEED_IN_EUR_KWH = 0.08
PEAK_EUR_KW = 2.5  # on each week's highest import
# Between selling and buying. If the charge at the end were worth nothing, it would be sold.
STORED_EUR_KWH = 0.15


def import_price_eur_kwh(day_ahead_eur_kwh: Any) -> Any:
    """Never below the feed-in tariff, or buying in order to sell would pay."""
    return np.maximum(day_ahead_eur_kwh + LEVIES_EUR_KWH, FEED_IN_EUR_KWH)


def price_eur_kwh(grid_kw: Any, day_ahead_eur_kwh: Any) -> Any:
    return np.where(grid_kw > 0, import_price_eur_kwh(day_ahead_eur_kwh), FEED_IN_EUR_KWH)
