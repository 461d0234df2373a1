"""What a study runs on: a feeder, its batteries, and a span of its year."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from finestep.adapters.grid.feeder import STORAGE, YEAR, ZONE, Feeder
from finestep.adapters.grid.reading import read_feeder
from finestep.mpc import Battery
from finestep.resamplers import InputError

RURAL = "1-LV-rural1--1-sw"
# The kW and the profile of the PV plant that is added at each battery's bus.
RURAL_PLANTS = {12: (40.0, "PV5"), 9: (23.0, "PV5"), 14: (78.4, "PV8"), 6: (19.0, "PV6")}
_ADDED_BATTERIES = 4  # on a grid that has none
_ADDED_SHARE, _ADDED_HOURS = 0.3, 2.0  # about as in the rural feeder


@dataclass(frozen=True)
class Case:
    feeder: Feeder  # its storage units are the batteries
    quarters: range  # of the feeder's profiles
    measured_pv: bool = False
    price_eur_kwh: pd.Series | None = None  # day-ahead, on the profiles' index
    added_batteries: bool = False  # the grid came without any

    @property
    def index(self) -> pd.DatetimeIndex:
        return self.feeder.profiles.index[self.quarters.start : self.quarters.stop]

    @property
    def batteries(self) -> dict[str, Battery]:
        """As they really are, and named by their bus."""
        units = self.feeder.storage
        repeat = units.groupby("bus").cumcount()
        return {
            f"{bus}.{again}" if again else str(bus): _battery(*sizes)
            for (bus, *sizes), again in zip(units[STORAGE].itertuples(False), repeat, strict=True)
        }

    def with_battery_size(self, share: float) -> "Case":
        storage = self.feeder.storage.copy()
        storage[["capacity_kwh", "power_kw", "min_kwh"]] *= share
        return replace(self, feeder=replace(self.feeder, storage=storage))

    def with_plants(self, pv: pd.DataFrame) -> "Case":
        """Deal measured columns to the PV plants in turn."""
        elements = self.feeder.elements.copy()
        plants = elements.is_pv & (elements.p_kw < 0)
        elements.loc[plants, "profile"] = np.resize(pv.columns, plants.sum())
        return replace(self, feeder=self.feeder.with_elements(elements, pv), measured_pv=True)


def _battery(capacity_kwh: float, power_kw: float, stated_min_kwh: float) -> Battery:
    """Half full, and used from 10 % to 90 %. A stated minimum above those moves them up."""
    min_kwh = float(np.fmax(0.1 * capacity_kwh, stated_min_kwh))
    max_kwh = 0.9 * capacity_kwh if min_kwh < 0.9 * capacity_kwh else capacity_kwh
    stored_kwh = max(0.5 * capacity_kwh, min_kwh)
    return Battery(capacity_kwh, power_kw, stored_kwh, min_kwh, efficiency=0.95, max_kwh=max_kwh)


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
    feeder = read_feeder(RURAL)
    added = pd.DataFrame(
        {"bus": bus, "profile": profile, "p_kw": -pv_kw, "q_kvar": 0.0}
        for bus, (pv_kw, profile) in RURAL_PLANTS.items()
    ).assign(kind="pv", is_pv=True)
    case = Case(feeder.with_elements(pd.concat([feeder.elements, added])), quarters)
    return case if pv is None else case.with_plants(pv)


def grid_case(grid: str) -> Case:
    """All of a simbench code's or a pandapower file's profiles."""
    if grid == RURAL:
        return rural_case("2016-01-01", 366)
    feeder = read_feeder(grid)
    if bare := feeder.storage.empty:
        elements = feeder.elements
        sizes_kw = elements.p_kw.abs().groupby(elements.bus).sum().nlargest(_ADDED_BATTERIES)
        power_kw = _ADDED_SHARE * sizes_kw[sizes_kw > 0]
        storage = pd.DataFrame({"capacity_kwh": _ADDED_HOURS * power_kw, "power_kw": power_kw})
        feeder = replace(feeder, storage=storage.reset_index().assign(min_kwh=np.nan))
    return Case(feeder, range(len(feeder.profiles)), added_batteries=bare)
