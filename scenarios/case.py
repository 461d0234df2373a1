"""What a study runs on: a feeder, its batteries, and a span of its year."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from finestep.adapters.grid.feeder import YEAR, ZONE, Feeder, simbench_feeder
from finestep.mpc import Battery
from finestep.resamplers import InputError

RURAL = "1-LV-rural1--1-sw"
# bus: battery kWh, battery kW, and the added PV plant's kW and profile
RURAL_SITES = {
    12: (146.7, 73.4, 40.0, "PV5"),
    9: (67.0, 33.5, 23.0, "PV5"),
    14: (61.1, 30.6, 78.4, "PV8"),
    6: (36.7, 18.3, 19.0, "PV6"),
}


@dataclass(frozen=True)
class Case:
    feeder: Feeder
    batteries: dict[int, Battery]  # by bus, as they really are
    quarters: range  # of the feeder's profiles
    control: dict[str, Any] = field(default_factory=dict)  # options of the `Controller`
    measured_pv: bool = False

    @property
    def index(self) -> pd.DatetimeIndex:
        return self.feeder.profiles.index[self.quarters.start : self.quarters.stop]


def span(start: str, days: int) -> range:
    """The quarters of `days` local days from midnight of `start`."""
    try:
        first = date.fromisoformat(start)
    except ValueError:
        raise InputError(f"--start {start!r} is not a date. Give one like 2016-04-11.") from None
    if first.year != 2016:
        raise InputError(f"--start {start} is outside 2016, the profiles' year. Give a day in it.")
    left = (date(2017, 1, 1) - first).days
    if not 1 <= days <= left:
        raise InputError(f"--days {days} from {start} does not fit into 2016. Give 1 to {left}.")
    edges = pd.DatetimeIndex([first, first + timedelta(days)]).tz_localize(ZONE)
    return range(*map(int, YEAR.searchsorted(edges)))


def rural_case(start: str = "2016-04-11", days: int = 7, pv: pd.DataFrame | None = None) -> Case:
    """simbench's rural feeder, with its four batteries controlled and a PV plant beside each.

    `pv` holds measured plants, by quarter, to put in the place of simbench's.
    """
    quarters = span(start, days)
    feeder = simbench_feeder(RURAL)
    added = pd.DataFrame(
        {"bus": bus, "profile": profile, "p_kw": -pv_kw, "q_kvar": 0.0}
        for bus, (*_, pv_kw, profile) in RURAL_SITES.items()
    )
    feeder = feeder.with_elements(pd.concat([feeder.elements, added]))
    batteries = {
        bus: Battery(kwh, kw, 0.5 * kwh, 0.1 * kwh, efficiency=0.95, max_kwh=0.9 * kwh)
        for bus, (kwh, kw, *_) in RURAL_SITES.items()
    }
    if pv is not None:
        feeder = _with_plants(feeder, pv)
    return Case(feeder, batteries, quarters, measured_pv=pv is not None)


def _with_plants(feeder: Feeder, pv: pd.DataFrame) -> Feeder:
    """Deal the columns to the plants in turn."""
    elements = feeder.elements.copy()
    plants = elements.p_kw < 0
    elements.loc[plants, "profile"] = np.resize(pv.columns, plants.sum())
    return feeder.with_elements(elements, pv)
