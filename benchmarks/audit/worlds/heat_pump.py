"""The wiring of mosaik-heatpump's example: a pump, a tank and a controller in time-shifted loops.

They step every minute, the demand comes by the quarter hour, and so does the database. Run it in
a folder that `inputs.write_heat_pump` has filled, with the number of days as its argument.
"""

import sys
from typing import Any

import mosaik

HOME = "mosaik_components.heatpump"
SIMULATORS: Any = {
    "CSV": {"python": "mosaik_csv:CSV"},
    "DB": {"python": "mosaik_hdf5:MosaikHdf5"},
    "Pump": {"python": f"{HOME}.Heat_Pump_mosaik:HeatPumpSimulator"},
    "Tank": {"python": f"{HOME}.hotwatertank.hotwatertank_mosaik:HotWaterTankSimulator"},
    "Control": {"python": f"{HOME}.controller.controller_mosaik:ControllerSimulator"},
}
PIPES_MM = {"sh_in": 50, "sh_out": 1200, "dhw_in": 50, "dhw_out": 1900, "hp_in": 50, "hp_out": 300}
TANK = {
    "height": 2000,
    "volume": 1500,
    "T_env": 18.0,
    "htc_walls": 0.3,
    "htc_layers": 0.9,
    "n_layers": 5,
    "n_sensors": 5,
    "connections": {pipe: {"pos": height} for pipe, height in PIPES_MM.items()},
}
PUMP = {"hp_model": "Air_30kW_1stage", "heat_source": "Air", "calc_mode": "fast"}
CONTROL = {"T_hp_sp_h": 48, "T_hp_sp_l": 42, "T_hr_sp_dhw": 38, "T_hr_sp_sh": 33}


def main(until: int) -> None:
    world: Any = mosaik.World(SIMULATORS)
    demand = world.start("CSV", sim_start="2020-01-01 00:00:00", datafile="demand.csv").Demand()
    pump = world.start("Pump", step_size=60).HeatPump(params=PUMP)
    tanks = world.start("Tank", step_size=60, config=TANK)
    tank = tanks.HotWaterTank(params=TANK, init_vals={"layers": {"T": [41.0] * 5}})
    control = world.start("Control", step_size=60).Controller(params=CONTROL)
    database = world.start("DB", step_size=900, duration=until).Database(filename="results.hdf5")

    def feed_back(sender: Any, receiver: Any, inputs: dict[str, str], first: float) -> None:
        initial = dict.fromkeys(inputs, first)
        world.connect(sender, receiver, *inputs.items(), time_shifted=True, initial_data=initial)

    world.connect(demand, control, "T_amb", ("T_amb", "heat_source_T"), "dhw_in_T")
    world.connect(
        demand, control, ("SH Demand [kW]", "sh_demand"), ("DHW Demand [L]", "dhw_demand")
    )
    sensors = {"sensor_00.T": "bottom_layer_T", "sensor_03.T": "top_layer_T"}
    sensors |= {f"{pipe}_out.T": f"{pipe}_out_T" for pipe in ("sh", "dhw", "hp")}
    world.connect(tank, control, ("T_mean", "T_mean_hwt"), ("mass", "hwt_mass"), *sensors.items())
    world.connect(tank, pump, ("hp_out.T", "cond_in_T"))
    supply = {"Q_Supplied": "hp_supply", "on_fraction": "hp_on_fraction", "cond_m": "hp_cond_m"}
    world.connect(pump, control, *supply.items())
    flows = [f"{pipe}_{end}" for pipe in ("sh", "dhw") for end in ("in.F", "in.T", "out.F")]
    feed_back(control, tank, {flow.replace(".", "_"): flow for flow in flows}, 0)
    feed_back(control, pump, {"hp_demand": "Q_Demand"}, 0)
    feed_back(control, pump, {"T_amb": "T_amb", "heat_source_T": "heat_source_T"}, 3)
    feed_back(pump, tank, {"cons_T": "hp_in.T", "cond_m": "hp_in.F", "cond_m_neg": "hp_out.F"}, 0)
    world.connect(pump, database, "P_Required", "Q_Supplied")
    world.connect(tank, database, "T_mean")
    world.run(until=until, print_progress=False)


if __name__ == "__main__":
    main(int(sys.argv[1]) * 86400)
