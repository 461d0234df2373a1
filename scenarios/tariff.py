"""What the feeder pays."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from finestep.resamplers import InputError
from finestep.resamplers.core import check_choice

_FIELDS = {
    "levies": "levies_eur_kwh",
    "feed-in": "feed_in_eur_kwh",
    "peak": "peak_eur_kw",
    "stored": "stored_eur_kwh",
}


@dataclass(frozen=True)
class Tariff:
    levies_eur_kwh: float = 0.22  # on top of the day-ahead price
    feed_in_eur_kwh: float | None = 0.08  # the day-ahead price, if None
    peak_eur_kw: float = 2.5  # on each week's highest import
    # Between selling and buying. If the charge at the end were worth nothing, it would be sold.
    stored_eur_kwh: float = 0.15

    @classmethod
    def parse(cls, text: str) -> Tariff:
        """From words such as "levies=0.1,feed-in=day-ahead". The rest keeps its default."""
        figures: dict[str, Any] = {}
        for part in filter(None, text.lower().replace("_", "-").replace(" ", "").split(",")):
            name, _, value = part.partition("=")
            check_choice("part of --tariff", name, _FIELDS)
            figures[_FIELDS[name]] = None if part == "feed-in=day-ahead" else _euros(name, value)
        return cls(**figures)

    def export_eur_kwh(self, day_ahead_eur_kwh: Any) -> Any:
        return day_ahead_eur_kwh if self.feed_in_eur_kwh is None else self.feed_in_eur_kwh

    def import_eur_kwh(self, day_ahead_eur_kwh: Any) -> Any:
        """Never below what exports earn, or buying in order to sell would pay."""
        return np.maximum(
            day_ahead_eur_kwh + self.levies_eur_kwh, self.export_eur_kwh(day_ahead_eur_kwh)
        )


def _euros(name: str, text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"--tariff has {text!r} for {name}. Give euros from 0 on, as {name}=0.1.")
    return value
