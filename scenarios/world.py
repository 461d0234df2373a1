"""The one world builder: sources, Resampler entities, the controller, and the grid's two copies."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import mosaik
import pandas as pd

from finestep.adapters import connect
from finestep.adapters.mosaik_internals import quiet_world

from .case import Case
from .controllers import default
from .loop import run_loop, run_table
from .observation import HORIZON, Control, ObservedControl, ProfileForecast
from .upsampling import coarse_profiles

QUARTER, HOUR = 900, 3600

_SIMULATORS = "finestep.adapters.simulators"
SIM_CONFIG: Any = {
    "Source": {"python": f"{_SIMULATORS}.source:SteadyProfileSource"},
    "Control": {"python": f"{_SIMULATORS}.controller:BatteryControl"},
    "Grids": {"python": f"{_SIMULATORS}.grid:Grids"},
}


def simulate(
    case: Case,
    method: dict[str, Any] | ProfileForecast | None,
    controller: Callable[[Case], Control] = default,
    measures: bool = False,
) -> pd.DataFrame:
    """Run the case, with `method` as the options of `connect`. The result is a `run_table`.

    Profiles that were upsampled beforehand, or the true ones for None, need no Resampler and so
    no world. A controller that `measures` knows the present quarter exactly.
    """
    feeder, steps = case.feeder, len(case.quarters)
    if not isinstance(method, dict):
        return run_loop(case, method or ProfileForecast(feeder.profiles), controller, measures)
    observed_control = ObservedControl(case, controller(case), measures)
    powers = {figure: feeder.by_bus(figure).to_numpy() for figure in ("p_kw", "q_kvar")}
    with quiet_world(SIM_CONFIG) as world:
        control = world.start("Control", step_size=QUARTER, decide=observed_control)
        grids = world.start("Grids", step_size=QUARTER, network=feeder.network)
        copies = {"real": grids.Grid().eid, "study": grids.Grid().eid}
        truth = feeder.profiles.to_numpy()[case.quarters]
        loads = {
            "real": grids.Load(grid=copies["real"], profile=truth, **powers),
            "study": grids.Load(grid=copies["study"], **powers),
        }
        expected = control.Forecast()
        _connect_hours(world, case, expected, method)
        world.connect(expected, loads["study"], ("present", "factor"))
        for bus, figures in zip(feeder.storage.bus, case.batteries.values(), strict=True):
            battery, planner = grids.Battery(bus=bus, **asdict(figures)), control.Battery()
            world.connect(planner, battery, "set_kw")
            start = {"stored_kwh": figures.stored_kwh}
            world.connect(battery, planner, "stored_kwh", time_shifted=True, initial_data=start)

        world.run(until=steps * QUARTER, print_progress=False)
        battery_log = grids.battery_results()
        if len(battery_log) < steps:  # mosaik swallows Ctrl-C
            raise KeyboardInterrupt
        solved = {
            copy: (grids.factors(loads[copy].eid), grids.results(grid))
            for copy, grid in copies.items()
        }
    return run_table(case, battery_log, solved, observed_control.expected_kw)


def hourly_profiles(case: Case) -> pd.DataFrame:
    """The profiles' hourly means, in local time."""
    return coarse_profiles(case).tz_convert(case.index.tz)


def _connect_hours(world: mosaik.World, case: Case, receiver: Any, options: dict[str, Any]) -> None:
    """For each profile, a source that knows the whole year of hours, and a Resampler entity."""
    first = case.quarters.start * QUARTER // HOUR
    source = world.start("Source", step_size=HOUR)
    for name, column in hourly_profiles(case).items():
        values = column.tolist()
        if case.quarters.stop + HORIZON > len(case.feeder.profiles):
            values += values[-HORIZON * QUARTER // HOUR :]  # the last day is seen again
        connect(
            world,
            source.Profile(values=values[first:]),
            receiver,
            ("value", "values"),
            from_step=HOUR,
            to_step=QUARTER,
            start=case.index[0].isoformat(),
            kind="mean",
            name=name,
            history=values[:first],
            forecast="forecast",
            horizon=HORIZON,
            sees_all=True,
            gaps="none",  # measured data may have some outside the run
            **options,
        )
