"""Hours from mosaik-csv into mosaik-pv and mosaik-pandapower-2, all three unmodified."""

import tempfile
from pathlib import Path
from typing import Any

import mosaik
import numpy as np
import pandas as pd

from finestep.adapters import connect
from finestep.scenarios.examples.village import start_grid

# Two days: on the first, every rise is a new high, and is held.
START, HOURS = "2024-06-01 00:00:00", 48
SIM_CONFIG: Any = {
    "CSV": {"python": "mosaik_csv:CSV"},
    "PV": {"python": "mosaik_components.pv.pvsimulator:PVSimulator"},
    "Grid": {"python": "mosaik_components.pandapower:Simulator"},
    "Collector": {"python": "finestep.adapters.simulators.collector:Collector"},
}


def made_up_hours() -> pd.DataFrame:
    hour = np.arange(HOURS) % 24 + 0.5
    columns = {
        "load_mw": 0.01 + 0.02 * np.exp(-(((hour - 19) / 2) ** 2)),
        "dni_wm2": 800 * np.sin(np.pi * (hour - 5) / 14).clip(0),
    }
    return pd.DataFrame(columns, pd.date_range(START, periods=HOURS, freq="h", name="time"))


def run(file: Path) -> pd.DataFrame:
    with mosaik.World(SIM_CONFIG, skip_greetings=True, configure_logging=False) as world:
        hours = world.start("CSV", sim_start=START, datafile=str(file)).Data()
        panels = world.start("PV", start_date=START, step_size=900)
        pv = panels.PV(latitude=52, area=200, efficiency=0.2, el_tilt=30, az_tilt=0)
        bus, supply = start_grid(world)
        collector = world.start("Collector", step_size=900)
        table = collector.Table()

        # In place of world.connect, which would hold each hour for four quarters.
        (load,) = connect(world, hours, bus, ("load_mw", "P_load[MW]"), from_step=3600, to_step=900)
        connect(world, hours, pv, ("dni_wm2", "DNI[W/m2]"), from_step=3600, to_step=900)

        world.connect(pv, bus, ("P[MW]", "P_gen[MW]"))
        world.connect(load, table, ("value", "load_mw"))
        world.connect(pv, table, ("P[MW]", "pv_mw"))
        world.connect(bus, table, ("P[MW]", "bus_mw"), ("Vm[pu]", "bus_pu"))
        world.connect(supply, table, ("P[MW]", "supply_mw"))
        world.run(until=HOURS * 3600, print_progress=False)
        return pd.DataFrame(collector.results())


def main() -> None:
    hourly = made_up_hours()
    with tempfile.TemporaryDirectory() as folder:
        hourly.to_csv(file := Path(folder, "hours.csv"))
        quarters = run(file)
    print(quarters.iloc[164:176].sort_index(axis=1).to_string())
    print(
        f"Load: {hourly.load_mw.sum():.6f} MWh by hour, {quarters.load_mw.sum() / 4:.6f} by quarter"
    )


if __name__ == "__main__":
    main()
