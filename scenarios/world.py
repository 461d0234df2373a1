"""The one world builder: sources, Resampler entities, controller, batteries and grid."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import mosaik
import numpy as np
import pandas as pd

from finestep.adapters.mosaik_internals import quiet_world
from finestep.resamplers import downsample

from .case import Case
from .controllers import default
from .loop import run_table
from .observation import HORIZON, Control, ObservedControl, ProfileForecast

QUARTER, HOUR = 900, 3600

_SIMULATORS = "finestep.adapters.simulators"
SIM_CONFIG: Any = {
    "Source": {"python": f"{_SIMULATORS}.source:ProfileSource"},
    "Resampler": {"python": "finestep.adapters:Resampler"},
    "Control": {"python": f"{_SIMULATORS}.controller:BatteryControl"},
    "Batteries": {"python": f"{_SIMULATORS}.battery:Batteries"},
    "Grids": {"python": f"{_SIMULATORS}.grid:Grids"},
}


def simulate(
    case: Case,
    method: dict[str, Any] | ProfileForecast | None,
    controller: Callable[[Case], Control] = default,
    measures: bool = False,
) -> pd.DataFrame:
    """Run the case. `method` holds the options of `Series`, or what was upsampled beforehand.

    None stands for the true quarters. A controller that `measures` knows the present quarter
    exactly. The result is a `run_table`.
    """
    feeder, steps = case.feeder, len(case.quarters)
    forecast = None if isinstance(method, dict) else method or ProfileForecast(feeder.profiles)
    observed_control = ObservedControl(case, controller(case), forecast, measures)
    played = {"real": feeder.profiles, "study": None if forecast is None else forecast.profiles}
    p_kw, q_kvar = feeder.by_bus("p_kw"), feeder.by_bus("q_kvar")
    with quiet_world(SIM_CONFIG) as world:
        control = world.start("Control", step_size=QUARTER, decide=observed_control)
        grids = world.start("Grids", step_size=QUARTER, network=feeder.network)
        copies = {copy: grids.Grid().eid for copy in played}
        loads = {
            copy: [
                grids.Load(
                    grid=copies[copy],
                    p_kw=p_kw.loc[name].tolist(),
                    q_kvar=q_kvar.loc[name].tolist(),
                    profile=None if known is None else known[name].to_numpy()[case.quarters],
                )
                for name in feeder.profiles
            ]
            for copy, known in played.items()
        }
        if isinstance(method, dict):
            for series, load in zip(_resampled(world, case, method), loads["study"], strict=True):
                world.connect(series, load, ("value", "factor"))
                world.connect(series, control.Forecast(), ("forecast", "values"))

        batteries = world.start("Batteries", step_size=QUARTER)
        for bus, figures in zip(feeder.storage.bus, case.batteries.values(), strict=True):
            battery, planner = batteries.Battery(**asdict(figures)), control.Battery()
            world.connect(planner, battery, "set_kw")
            start = {"stored_kwh": figures.stored_kwh}
            world.connect(battery, planner, "stored_kwh", time_shifted=True, initial_data=start)
            here = (feeder.network.buses == bus).astype(float).tolist()
            for grid in copies.values():
                world.connect(battery, grids.Load(grid=grid, p_kw=here), ("p_kw", "factor"))

        world.run(until=steps * QUARTER, print_progress=False)
        if len(grids.factors(loads["real"][0].eid)) < steps:  # mosaik swallows Ctrl-C
            raise KeyboardInterrupt
        solved = {
            copy: (
                np.column_stack([grids.factors(load.eid) for load in loads[copy]]),
                grids.results(grid),
            )
            for copy, grid in copies.items()
        }
        return run_table(case, batteries.results(), solved, observed_control.expected_kw)


def hourly_profiles(case: Case) -> pd.DataFrame:
    return downsample(case.feeder.profiles, "1h")


def _resampled(world: mosaik.World, case: Case, options: dict[str, Any]) -> list[Any]:
    """For each profile, a Series entity that knows the whole year of hours."""
    first = case.quarters.start * QUARTER // HOUR
    source = world.start("Source", step_size=HOUR)
    start = case.index[0].isoformat()
    resampler = world.start("Resampler", from_step=HOUR, to_step=QUARTER, start=start)
    entities = []
    for name, column in hourly_profiles(case).items():
        values = column.tolist()
        values += values[-HORIZON * QUARTER // HOUR :]  # the horizon outlasts the year by a day
        series = resampler.Series(
            **options,
            name=name,
            history=values[:first],
            horizon=HORIZON,
            sees_all=True,
            gaps="none",  # measured PV may have some outside the run
        )
        world.connect(source.Profile(values=values[first:]), series, "value", "forecast")
        entities.append(series)
    return entities
