"""The one world builder: hourly sources, Resampler entities, controller, batteries and grid."""

from dataclasses import asdict, replace
from typing import Any

import mosaik
import pandas as pd

from finestep.resamplers import downsample

from .case import Case

QUARTER, HOUR, HORIZON = 900, 3600, 96

_SIMULATORS = "finestep.adapters.simulators"
SIM_CONFIG: Any = {
    "Source": {"python": f"{_SIMULATORS}.source:ProfileSource"},
    "Resampler": {"python": "finestep.adapters:Resampler"},
    "Control": {"python": f"{_SIMULATORS}.controller:BatteryControl"},
    "Batteries": {"python": f"{_SIMULATORS}.battery:Batteries"},
    "Grids": {"python": f"{_SIMULATORS}.grid:Grids"},
    "Collector": {"python": f"{_SIMULATORS}.collector:Collector"},
}


def simulate(case: Case, options: dict[str, Any] | None) -> pd.DataFrame:
    """Run the case with these options of `Series`, or on the true quarters if they are None.

    The result has a row for each quarter. Columns that start with `real_` come from the true
    profiles, and those with `study_` from the upsampled ones; both have the same battery powers.
    """
    feeder, steps = case.feeder, len(case.quarters)
    truth = feeder.profiles.loc[case.index].reset_index(drop=True)
    p_kw, q_kvar = feeder.by_bus("p_kw"), feeder.by_bus("q_kvar")
    with mosaik.World(SIM_CONFIG, skip_greetings=True, configure_logging=False) as world:
        control = world.start("Control", step_size=QUARTER, horizon=HORIZON, **case.control)
        grids = world.start("Grids", step_size=QUARTER, network=feeder.network)
        collector = world.start("Collector", step_size=QUARTER)
        copies, table = {"real": grids.Grid(), "study": grids.Grid()}, collector.Table()

        for name, series in _resampled(world, case, options).items():
            powers = {"p_kw": p_kw.loc[name].tolist(), "q_kvar": q_kvar.loc[name].tolist()}
            grids.Load(grid=copies["real"].eid, profile=truth[name].tolist(), **powers)
            world.connect(
                series, grids.Load(grid=copies["study"].eid, **powers), ("value", "factor")
            )
            if p_kw.loc[name].any():
                world.connect(series, control.Load(p_kw=p_kw.loc[name].sum()), "forecast")
                world.connect(series, table, ("value", name))

        batteries = world.start("Batteries", step_size=QUARTER)
        for bus, figures in case.batteries.items():
            battery = batteries.Battery(**asdict(figures))
            planner = control.Battery(**asdict(replace(figures, efficiency=1)))
            world.connect(planner, battery, "set_kw")
            start = {"stored_kwh": figures.stored_kwh}
            world.connect(battery, planner, "stored_kwh", time_shifted=True, initial_data=start)
            here = (feeder.network.buses == bus).astype(float).tolist()
            for grid in copies.values():
                world.connect(battery, grids.Load(grid=grid.eid, p_kw=here), ("p_kw", "factor"))
            columns = ("p_kw", f"battery_{bus}_kw"), ("stored_kwh", f"stored_{bus}_kwh")
            world.connect(battery, table, *columns)

        world.run(until=steps * QUARTER, print_progress=False)
        collected = pd.DataFrame(collector.results())
        if len(collected) < steps:  # mosaik swallows Ctrl-C
            raise KeyboardInterrupt
        flows = {copy: pd.DataFrame(grids.results(grid.eid)) for copy, grid in copies.items()}

    sizes_kw = p_kw.sum(axis=1)[p_kw.any(axis=1)]
    factors = {"real": truth, "study": collected}
    for copy, flow in flows.items():
        flow["load_kw"] = factors[copy][sizes_kw.index] @ sizes_kw.clip(lower=0)
        flow["pv_kw"] = factors[copy][sizes_kw.index] @ -sizes_kw.clip(upper=0)
    parts = [flow.add_prefix(f"{copy}_") for copy, flow in flows.items()]
    own = collected.drop(columns=sizes_kw.index).sort_index(axis=1)
    return pd.concat([own, *parts], axis=1).set_axis(case.index.rename("time"))


def hourly_profiles(case: Case) -> pd.DataFrame:
    return downsample(case.feeder.profiles, "1h")


def _resampled(world: mosaik.World, case: Case, options: dict[str, Any] | None) -> dict[str, Any]:
    """For each profile, a Series entity that knows the whole year at the source's step."""
    step = QUARTER if options is None else HOUR
    profiles = case.feeder.profiles if options is None else hourly_profiles(case)
    first = case.quarters.start * QUARTER // step
    source = world.start("Source", step_size=step)
    start = case.index[0].isoformat()
    resampler = world.start("Resampler", from_step=step, to_step=QUARTER, start=start)
    entities = {}
    for name, column in profiles.items():
        values = column.tolist()
        values += values[-HORIZON * QUARTER // step :]  # the horizon outlasts the year by a day
        entities[name] = resampler.Series(
            **(options or {"method": "hold"}),
            name=name,
            history=values[:first],
            horizon=HORIZON,
            sees_all=True,
            gaps="none",  # measured PV may have some outside the run
        )
        world.connect(source.Profile(values=values[first:]), entities[name], "value", "forecast")
    return entities
