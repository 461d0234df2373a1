"""What each controller minimises, worked out on what really happened in its run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from finestep.mpc.battery import energy_change_kwh
from finestep.resamplers.core import Array

from .case import Case
from .controllers import LIMIT_WEIGHT, OVERLOAD_EUR_KW, grid_limits, lossy_fleet, placed_fleet
from .objectives import PEAK_WEIGHT, shortfall_kw2
from .observation import STEP_H, week_numbers

# From the case, the real residual load by step, and the powers of (steps, batteries).
StepCost = Callable[[Case, pd.Series, Array], pd.Series]


def stored_change_kwh(case: Case, battery_kw: Array) -> Array:
    efficiency = np.array([battery.efficiency for battery in case.batteries.values()])
    return energy_change_kwh(battery_kw, efficiency, STEP_H)


def bill_eur(case: Case, residual_kw: pd.Series, battery_kw: Array) -> pd.Series:
    """Each step pays for its energy, and for what it adds to its week's peak."""
    if case.price_eur_kwh is None:
        return pd.Series(np.nan, residual_kw.index)
    tariff, day_ahead = case.tariff, case.price_eur_kwh[residual_kw.index]
    grid_kw = residual_kw + battery_kw.sum(1)
    price = np.where(
        grid_kw > 0, tariff.import_eur_kwh(day_ahead), tariff.export_eur_kwh(day_ahead)
    )
    return (
        STEP_H * grid_kw * price
        + tariff.peak_eur_kw * _rises(grid_kw.clip(0), week_numbers(grid_kw.index))
        - tariff.stored_eur_kwh * stored_change_kwh(case, battery_kw).sum(1)
    )


def _squares(case: Case, residual_kw: pd.Series, battery_kw: Array) -> pd.Series:
    return (residual_kw + battery_kw.sum(1)) ** 2


def _squares_and_peaks(case: Case, residual_kw: pd.Series, battery_kw: Array) -> pd.Series:
    squares = _squares(case, residual_kw, battery_kw)
    return squares + PEAK_WEIGHT * _rises(squares, squares.index.tz_localize(None).normalize())


def _squares_within_limits(case: Case, residual_kw: pd.Series, battery_kw: Array) -> pd.Series:
    profiles = case.feeder.profiles.loc[residual_kw.index].to_numpy()
    missed_kw2 = shortfall_kw2(*placed_fleet(case), profiles, battery_kw)
    return _squares(case, residual_kw, battery_kw) + LIMIT_WEIGHT * missed_kw2


def _bill_within_limits(case: Case, residual_kw: pd.Series, battery_kw: Array) -> pd.Series:
    fleet, profiles = lossy_fleet(case), case.feeder.profiles.loc[residual_kw.index].to_numpy()
    missed_kw2 = shortfall_kw2(fleet, grid_limits(case), profiles, battery_kw)
    return bill_eur(case, residual_kw, battery_kw) + OVERLOAD_EUR_KW / fleet.power_kw * missed_kw2


def _rises(values: pd.Series, periods: object) -> pd.Series:
    """What each step adds to its period's highest value, so that a period sums to that."""
    highest = values.groupby(periods).cummax()
    return highest.groupby(periods).diff().fillna(highest)


@dataclass(frozen=True)
class Objective:
    cost: StepCost
    # A bill can have any sign, so its regret is a share of what the batteries save instead.
    over_saving: bool = False


OBJECTIVES = {
    "flat": Objective(_squares),
    "flat within limits": Objective(_squares_within_limits),
    "peak": Objective(_squares_and_peaks),
    "bill": Objective(bill_eur, over_saving=True),
    "bill within limits": Objective(_bill_within_limits, over_saving=True),
}
