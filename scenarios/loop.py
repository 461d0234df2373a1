"""The closed loop without mosaik, for profiles that were upsampled beforehand.

It gives the figures of a world with Resampler entities in a quarter of the time.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from finestep.adapters.simulators.battery_grid import BatteryGrid
from finestep.mpc.battery import BatteryBank
from finestep.resamplers.core import Array

from .case import Case
from .observation import STEP_H, Control, ObservedControl, ProfileForecast, feeder_kw


def run_loop(
    case: Case,
    forecast: ProfileForecast,
    controller: Callable[[Case], Control],
    measures: bool = False,
) -> pd.DataFrame:
    """Run the case. The result is a `run_table`."""
    control = ObservedControl(case, controller(case), measures, forecast.draws)
    bank = BatteryBank(list(case.batteries.values()), STEP_H)
    log = np.empty((len(case.quarters), 2, len(bank.stored_kwh)))
    for step, expected in enumerate(forecast.horizons(case)):
        log[step, 0] = bank.follow(control(step, expected, bank.stored_kwh))
        log[step, 1] = bank.stored_kwh

    real = case.feeder.profiles.to_numpy()[case.quarters]
    study = forecast.profiles.to_numpy()[case.quarters]
    real_grid = study_grid = grid_of(case).figures(real, log[:, 0])
    if not np.array_equal(real, study):
        study_grid = grid_of(case).figures(study, log[:, 0])
    copies = {"real": (real, real_grid), "study": (study, study_grid)}
    return run_table(case, log, copies, control.expected_kw)


def grid_of(case: Case) -> BatteryGrid:
    """The case's grid, with a load for each profile."""
    feeder = case.feeder
    p_kw, q_kvar = feeder.by_bus("p_kw"), feeder.by_bus("q_kvar")
    return BatteryGrid(feeder.network, p_kw, q_kvar, feeder.storage.bus)


def run_table(
    case: Case,
    battery_log: Array,
    copies: Mapping[str, tuple[Array, Mapping[str, Any]]],
    expected_kw: list[float],
) -> pd.DataFrame:
    """A row for each quarter.

    Columns that start with `real_` come from the true profiles, and those with `study_` from the
    upsampled ones; both have the same battery powers. `battery_log` is (steps, 2, batteries) of
    power and charge. `copies` has, for "real" and "study", the profiles and the grid's figures.
    """
    columns: dict[str, Any] = {}
    for part, pattern in enumerate(("battery_{}_kw", "stored_{}_kwh")):
        names = map(pattern.format, case.batteries)
        columns |= dict(zip(names, battery_log[:, part].T, strict=True))
    sizes_kw = case.feeder.sizes_kw.to_numpy()
    for copy, (factors, figures) in copies.items():
        sums = {
            "load_kw": feeder_kw(factors, sizes_kw.clip(0)),
            "pv_kw": feeder_kw(factors, (-sizes_kw).clip(0)),
        }
        columns |= {f"{copy}_{name}": values for name, values in {**figures, **sums}.items()}
    return pd.DataFrame(columns | {"expected_kw": expected_kw}, case.index.rename("time"))
