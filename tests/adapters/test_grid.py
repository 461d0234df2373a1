import numpy as np
import pandapower
import pandapower.networks
import pytest
from numpy.testing import assert_allclose

from finestep.adapters.grid.network import Network
from finestep.adapters.mosaik_internals import quiet_world
from finestep.resamplers import InputError


def meshed_with_taps():
    net = pandapower.networks.create_cigre_network_mv()
    net.switch.loc[0, "closed"] = net.switch.loc[1, "closed"] = True
    tap = {"tap_side": "hv", "tap_neutral": 0, "tap_pos": 2, "tap_step_percent": 1.5}
    net.trafo = net.trafo.assign(**tap, tap_changer_type="Ratio", pfe_kw=14.0, i0_percent=0.1)
    return net


@pytest.mark.parametrize("make", [meshed_with_taps, pandapower.networks.create_cigre_network_lv])
def test_the_fast_flow_is_pandapowers(make):
    net = make()
    flow = (network := Network.of(net)).power_flow()
    loads = net.load.groupby("bus")[["p_mw", "q_mvar"]].sum().reindex(network.buses, fill_value=0)
    result = flow.solve(*(1e3 * loads.to_numpy().T[:, None]))
    assert_allclose(result.vm_pu[0], net.res_bus.vm_pu, rtol=0, atol=1e-6)
    expected = np.r_[net.res_line.loading_percent, net.res_trafo.loading_percent]
    assert_allclose(result.loading_percent[0], expected, atol=1e-3)


def test_what_it_cannot_model_or_solve_is_refused():
    net = pandapower.networks.create_cigre_network_lv()
    flow, nothing = Network.of(net).power_flow(), np.zeros((1, len(net.bus)))
    with pytest.raises(InputError, match="NaN"):
        flow.solve(nothing + np.nan, nothing)
    with pytest.raises(InputError, match=r"does not converge.*kW"):
        flow.solve(nothing + 1e6, nothing)
    pandapower.create_shunt(net, 3, 0.01)
    with pytest.raises(InputError, match="no shunt"):
        Network.of(net)


def test_a_grid_answers_step_by_step_as_it_does_in_one_batch():
    network = Network.of(pandapower.networks.create_cigre_network_lv())
    homes = {"Grids": "grid:Grids", "Collector": "collector:Collector"}
    config = {
        name: {"python": f"finestep.adapters.simulators.{home}"} for name, home in homes.items()
    }
    with quiet_world(config) as world:
        grids, collector = world.start("Grids", network=network), world.start("Collector")
        grid = grids.Grid()
        grids.Load(grid=grid.eid, p_kw=[1.0] * len(network.buses), profile=[1, 5, 2])
        world.connect(grid, collector.Table(), "vm_min_pu")
        world.run(until=2700, print_progress=False)
        stepwise = collector.results()["vm_min_pu"]
        assert_allclose(stepwise, grids.results(grid.eid)["vm_min_pu"])
    assert stepwise[0] > stepwise[2] > stepwise[1]
