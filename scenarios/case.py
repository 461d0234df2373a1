"""What a study runs on: a feeder, its batteries, and a span of its year."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.adapters.grid.feeder import STORAGE, YEAR, Feeder
from finestep.adapters.grid.reading import read_feeder
from finestep.mpc import Battery
from finestep.resamplers import InputError

from .tariff import Tariff

RURAL = "1-LV-rural1--1-sw"
# The kW and the profile of the PV plant that is added at each battery's bus.
RURAL_PLANTS = {12: (40.0, "PV5"), 9: (23.0, "PV5"), 14: (78.4, "PV8"), 6: (19.0, "PV6")}
FIRST_DAY, DAYS = "2016-04-11", 7  # of the span that is run by default
QUARTERS_A_DAY = 96
MEASURED = "measured "  # begins the name of a profile that has replaced one of the grid's
_ADDED_BATTERIES = 4  # on a grid that has none
_ADDED_SHARE, _ADDED_HOURS = 0.3, 2.0  # about as in the rural feeder


@dataclass(frozen=True)
class Case:
    feeder: Feeder  # its storage units are the batteries; its profiles begin at midnight
    quarters: range  # of the feeder's profiles
    grid: str = RURAL  # its code, or its file's name
    notes: tuple[str, ...] = ()  # what was replaced or added, with its credit
    price_eur_kwh: pd.Series | None = None  # day-ahead, on the profiles' index
    tariff: Tariff = field(default_factory=Tariff)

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

    @property
    def has_measured_pv(self) -> bool:
        elements = self.feeder.elements
        return bool(elements.profile[elements.is_pv].str.startswith(MEASURED).any())

    def with_battery_size(self, share: float) -> Case:
        storage = self.feeder.storage.copy()
        storage[["capacity_kwh", "power_kw", "min_kwh"]] *= share
        return replace(self, feeder=replace(self.feeder, storage=storage))

    def with_note(self, note: str) -> Case:
        return replace(self, notes=(*self.notes, note))

    def with_rows(self, rows: slice) -> Case:
        """The case of only these rows of the profiles, to be run whole."""
        profiles, prices = self.feeder.profiles.iloc[rows], self.price_eur_kwh
        return replace(
            self,
            feeder=replace(self.feeder, profiles=profiles),
            quarters=range(len(profiles)),
            price_eur_kwh=None if prices is None else prices.iloc[rows],
        )


def _battery(capacity_kwh: float, power_kw: float, stated_min_kwh: float) -> Battery:
    """Half full, and used from 10 % to 90 %. A stated minimum above those moves them up."""
    min_kwh = float(np.fmax(0.1 * capacity_kwh, stated_min_kwh))
    max_kwh = 0.9 * capacity_kwh if min_kwh < 0.9 * capacity_kwh else capacity_kwh
    stored_kwh = max(0.5 * capacity_kwh, min_kwh)
    return Battery(capacity_kwh, power_kw, stored_kwh, min_kwh, efficiency=0.95, max_kwh=max_kwh)


def span(start: str | None, days: int | None, index: pd.DatetimeIndex = YEAR) -> range:
    """The rows of `index` for `days` local days from midnight of `start`.

    By default that is the week from `FIRST_DAY`, or the first days of profiles that lack it.
    """
    earliest, end = index[0].date(), (index[-1] + pd.Timedelta("15min")).date()
    try:
        first = date.fromisoformat(start or FIRST_DAY)
    except ValueError:
        raise InputError(f"--start {start!r} is not a date. Give one like 2016-04-11.") from None
    if not earliest <= first < end:
        if start is not None:
            raise InputError(
                f"--start {start} is outside the profiles, which run from {earliest} to "
                f"{end - timedelta(1)}. Give one of those days."
            )
        first = earliest
    left = (end - first).days
    if days is None:
        days = DAYS if start else min(DAYS, left)
    if not 1 <= days <= left:
        raise InputError(
            f"--days {days} from {first} does not fit into the profiles. Give 1 to {left}."
        )
    edges = pd.DatetimeIndex([first, first + timedelta(days)]).tz_localize(index.tz)
    return range(*map(int, index.searchsorted(edges)))


def rural_case(start: str = FIRST_DAY, days: int = DAYS) -> Case:
    """simbench's rural feeder and profiles, with a PV plant added beside each battery."""
    quarters = span(start, days)
    feeder = read_feeder(RURAL)
    added = pd.DataFrame(
        {"bus": bus, "profile": profile, "p_kw": -pv_kw, "q_kvar": 0.0}
        for bus, (pv_kw, profile) in RURAL_PLANTS.items()
    ).assign(kind="pv", is_pv=True)
    return Case(feeder.with_elements(pd.concat([feeder.elements, added])), quarters)


def grid_case(grid: str) -> Case:
    """All whole days of a simbench code's or a pandapower file's profiles."""
    if grid == RURAL:
        return rural_case("2016-01-01", 366)
    case = Case(read_feeder(grid), range(0), Path(grid).name)
    index = case.feeder.profiles.index
    first = int((index == index.normalize()).argmax())
    days = (len(index) - first) // QUARTERS_A_DAY
    if days < 2:
        raise InputError("The grid's profiles cover less than two whole days. Give longer ones.")
    if reason := getattr(case.feeder.network, "reason", None):
        case = case.with_note(f"{reason} pandapower solves this grid, at about 40 ms a step.")
    if case.feeder.storage.empty:
        case = _with_added_batteries(case)
    return case.with_rows(slice(first, first + QUARTERS_A_DAY * days))


def _with_added_batteries(case: Case) -> Case:
    elements = case.feeder.elements
    sizes_kw = elements.p_kw.abs().groupby(elements.bus).sum().nlargest(_ADDED_BATTERIES)
    power_kw = _ADDED_SHARE * sizes_kw[sizes_kw > 0]
    storage = pd.DataFrame({"capacity_kwh": _ADDED_HOURS * power_kw, "power_kw": power_kw})
    feeder = replace(case.feeder, storage=storage.reset_index().assign(min_kwh=np.nan))
    buses = ", ".join(map(str, power_kw.index))
    return replace(case, feeder=feeder).with_note(
        f"The grid has no storage, so batteries were added at the buses {buses}."
    )
