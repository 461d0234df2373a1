"""An hourly district-heating model and a 15-minute grid, coupled both ways.

The heat model's pump is a load on the grid. The grid's surplus PV goes into an electric boiler,
which heats the store, so that the pump runs less in the next hour.
"""

from typing import Any, ClassVar

import mosaik
import numpy as np
import pandas as pd

from finestep.adapters import connect
from finestep.adapters.simulators.base import Inputs, Stepped, total
from finestep.scenarios.examples.village import start_grid

HOURS = 24
SIM_CONFIG: Any = {
    "Heat": {"python": f"{__name__}:DistrictHeat"},
    "Boiler": {"python": f"{__name__}:Boiler"},
    "Source": {"python": "finestep.adapters.simulators.source:ProfileSource"},
    "Grid": {"python": "mosaik_components.pandapower:Simulator"},
    "Collector": {"python": "finestep.adapters.simulators.collector:Collector"},
}


class DistrictHeat(Stepped):
    models: ClassVar = {"Store": {"attrs": ["boiler_mw", "pump_mw"]}}
    stored_mwh = 0.2

    def advance(self, step: int, inputs: Inputs) -> None:
        for eid in self.outputs:
            boiler_mw = total(inputs, eid, "boiler_mw")  # the mean of the hour that has just ended
            demand_mw = 0.05 + 0.02 * float(np.cos(np.pi * (step - 6) / 12))
            self.stored_mwh += boiler_mw
            heat_mw = max(demand_mw + 0.3 * (0.2 - self.stored_mwh), 0.0)
            self.stored_mwh += heat_mw - demand_mw
            self.outputs[eid] = {"pump_mw": heat_mw / 3, "boiler_mw": boiler_mw}


class Boiler(Stepped):
    """Takes what the bus would export."""

    models: ClassVar = {"Boiler": {"attrs": ["bus_mw", "p_mw"]}}

    def advance(self, step: int, inputs: Inputs) -> None:
        for eid in self.outputs:
            self.outputs[eid] = {"p_mw": max(-total(inputs, eid, "bus_mw"), 0.0)}


def run() -> pd.DataFrame:
    """Each completed hour's energy in MWh, as each side of each coupling counts it."""
    with mosaik.World(SIM_CONFIG, skip_greetings=True, configure_logging=False) as world:
        store = world.start("Heat", step_size=3600).Store()
        boiler = world.start("Boiler", step_size=900).Boiler()
        pv_mw = 0.05 * np.sin(np.pi * (np.arange(4 * HOURS) / 4 - 6) / 12).clip(0)
        pv = world.start("Source", step_size=900).Profile(values=pv_mw.tolist())
        bus, _ = start_grid(world)
        world.connect(pv, bus, ("value", "P_gen[MW]"))
        world.connect(bus, boiler, ("P[MW]", "bus_mw"))

        # Up and down again. The loop needs no time_shifted: an hour's mean leaves at its end.
        connect(world, store, bus, ("pump_mw", "P_load[MW]"), from_step=3600, to_step=900)
        connect(world, boiler, store, ("p_mw", "boiler_mw"), from_step=900, to_step=3600)

        by_hour, by_quarter = (world.start("Collector", step_size=step) for step in (3600, 900))
        world.connect(store, by_hour.Table(), "pump_mw", "boiler_mw")
        table = by_quarter.Table()
        world.connect(bus, table, ("P[MW]", "bus_mw"))
        world.connect(boiler, table, ("p_mw", "boiler_mw"))
        world.run(until=HOURS * 3600, print_progress=False)
        hours, quarters = pd.DataFrame(by_hour.results()), pd.DataFrame(by_quarter.results())

    on_grid = quarters.assign(pump_mw=quarters.bus_mw + pv_mw).groupby(quarters.index // 4).mean()
    energies = {
        "pump, heat side": hours.pump_mw,
        "pump, grid side": on_grid.pump_mw,
        "boiler, grid side": on_grid.boiler_mw,
        "boiler, heat side": hours.boiler_mw.shift(-1),
    }
    return pd.DataFrame(energies).rename_axis("hour").iloc[:-1]


if __name__ == "__main__":
    print(run().round(6).to_string())
