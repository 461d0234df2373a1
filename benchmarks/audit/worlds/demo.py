"""The wiring of mosaik's demo, without its web page: PV and houses on a grid, and a database.

Run it in a folder that `inputs.write_demo` has filled, with the number of days as its argument.
"""

import sys
from typing import Any

import mosaik

START = "2014-06-01 00:00:00"
SIMULATORS: Any = {
    "CSV": {"python": "mosaik_csv:CSV"},
    "DB": {"python": "mosaik_hdf5:MosaikHdf5"},
    "HouseholdSim": {"python": "mosaik_components.household:Simulator"},
    "PyPower": {"python": "mosaik_components.mosaik_pypower.mosaik:PyPower"},
}


def main(until: int) -> None:
    world: Any = mosaik.World(SIMULATORS)
    elements = world.start("PyPower", step_size=900).Grid(gridfile="grid.json").children
    buses = [element for element in elements if element.type == "PQBus"]
    branches = [element for element in elements if element.type in ("Branch", "Transformer")]
    street = {"sim_start": START, "profile_file": "houses.txt", "grid_name": "street"}
    houses = world.start("HouseholdSim").ResidentialLoads(**street).children
    plants = world.start("CSV", sim_start=START, datafile="pv.csv").PV.create(20)
    database = world.start("DB", step_size=60, duration=until).Database(filename="results.hdf5")
    for senders, attr in ((houses, "P_out"), (plants, "P")):
        for sender, bus in zip(senders, buses, strict=False):
            world.connect(sender, bus, (attr, "P"))
            world.connect(sender, database, attr)
    for bus in buses:
        world.connect(bus, database, "P", "Q", "Vl", "Vm", "Va")
    for branch in branches:
        world.connect(branch, database, "P_from", "Q_from", "P_to")
    world.run(until=until, print_progress=False)


if __name__ == "__main__":
    main(int(sys.argv[1]) * 86400)
