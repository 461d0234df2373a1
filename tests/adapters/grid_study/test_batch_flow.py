"""The batched power flow, against pandapower's."""

import numpy as np
import pandapower
import pandapower.networks
import pytest
from numpy.testing import assert_allclose

from finestep.adapters.grid.batch import BatchFlow
from finestep.adapters.grid.network import Network


def test_it_is_pandapowers_on_a_meshed_grid_with_taps_couplers_and_two_sources():
    net = pandapower.networks.create_cigre_network_mv()
    net.switch.loc[:1, "closed"] = True
    tap = {"tap_side": "hv", "tap_neutral": 0, "tap_pos": 2, "tap_step_percent": 1.5}
    net.trafo = net.trafo.assign(**tap, tap_changer_type="Ratio", pfe_kw=14.0, i0_percent=0.1)
    pandapower.create_ext_grid(net, 14, 0.98, -33)
    pandapower.create_switch(net, 5, coupled := pandapower.create_bus(net, 20), "b")
    pandapower.create_load(net, coupled, 0.4, 0.1)
    pandapower.create_bus(net, 20)  # it has no supply
    flow = BatchFlow(Network.of(net))
    sizes = net.load[["p_mw", "q_mvar"]].copy()
    for factors in np.random.default_rng(0).uniform(-1, 1.2, (4, *sizes.shape)):
        net.load[["p_mw", "q_mvar"]] = sizes * factors
        pandapower.runpp(net, numba=False)
        loads = net.load.groupby("bus")[["p_mw", "q_mvar"]].sum()
        powers = 1e3 * loads.reindex(net.bus.index, fill_value=0).to_numpy().T[:, None]
        flow._attempt = None  # Newton's method must not step in
        vm_pu, loading_percent, solved = flow.solve_each(*powers)
        assert solved.all()
        assert_allclose(vm_pu[0], net.res_bus.vm_pu, rtol=0, atol=1e-5)
        expected = np.r_[net.res_line.loading_percent, net.res_trafo.loading_percent]
        assert_allclose(loading_percent[0], expected, atol=0.02)


def test_a_state_near_collapse_is_solved_and_one_beyond_it_is_nan(net):
    flow, p_kw = BatchFlow(Network.of(net)), np.zeros((3, 5))
    p_kw[:, 3] = 10, 280, 5000
    vm_pu, loading_percent, solved = flow.solve_each(p_kw, 0 * p_kw)
    assert list(solved) == [True, True, False]
    assert np.isnan(vm_pu[2]).all() and np.isnan(loading_percent[2]).all()
    net.load["p_mw"], net.load["q_mvar"], net.sgen["p_mw"] = [0, 0.28], 0.0, 0.0
    pandapower.runpp(net, numba=False)
    assert vm_pu[1, 3] == pytest.approx(net.res_bus.vm_pu[3], abs=1e-5)
    assert vm_pu[1, 3] < 0.7
