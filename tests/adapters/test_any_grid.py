"""Grids from files, against pandapower's own time series."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandapower
import pandapower.networks
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandapower.control import ConstControl, DiscreteTapControl
from pandapower.timeseries import DFData

from finestep.adapters.grid.kinds import element_kind
from finestep.adapters.grid.network import Network
from finestep.adapters.grid.reading import feeder_of, read_feeder
from finestep.adapters.grid.sensitivity import limits_of
from finestep.resamplers import InputError
from finestep.scenarios.case import Case, grid_case, rural_case
from finestep.scenarios.world import simulate

ROWS = 2 * 96
four_buses = cache(pandapower.networks.simple_four_bus_system)  # a copy is ten times quicker


def village(index=None):
    net = deepcopy(four_buses())
    net.sgen["type"], net.load["scaling"] = "PV", 0.5
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 0.03, (ROWS, 4)), index, list("abcd"))
    ConstControl(net, "load", "p_mw", net.load.index, ["a", "b"], DFData(table))
    ConstControl(net, "sgen", "p_mw", 0, "c", DFData(table), scale_factor=2)
    ConstControl(net, "load", "q_mvar", 1, "d", DFData(table))
    return net


def saved(net, tmp_path):
    pandapower.to_json(net, path := str(tmp_path / "grid.json"))
    return path


def tap_control(net):
    net.trafo = net.trafo.assign(tap_changer_type="Ratio")
    DiscreteTapControl(net, 0, 1.02, 1.06)


def voltage_dependent(net):
    net.load[net.load.filter(like="const_z").columns] = 60.0


def third_winding(net):
    buses = [pandapower.create_bus(net, kv) for kv in (0.4, 0.4)]
    pandapower.create_transformer3w_from_parameters(
        net, 0, *buses, 10, 0.4, 0.4, 0.2, 0.1, 0.1, 4, 4, 4, 1, 1, 1, 0.1, 0.1
    )
    pandapower.create_load(net, buses[0], 0.09)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda net: None, None),
        (lambda net: pandapower.create_bus(net, 0.4), None),  # it has no supply
        (lambda net: pandapower.create_shunt(net, 3, -0.02), "shunt"),
        (lambda net: pandapower.create_gen(net, 2, 0.01, 0.99), "gen"),
        (voltage_dependent, "depends on its voltage"),
        (tap_control, "controller"),
        (third_winding, "trafo3w"),
    ],
)
def test_no_element_is_dropped(change, reason):
    change(net := village())
    feeder = feeder_of(net)
    assert (
        isinstance(feeder.network, Network) if reason is None else reason in feeder.network.reason
    )
    flow = feeder.network.power_flow()
    for step in (0, 7):
        factors = feeder.profiles.iloc[[step]].to_numpy()
        ours = flow.solve(*(factors @ feeder.by_bus(key).to_numpy() for key in ("p_kw", "q_kvar")))
        for controller in net.controller.object:
            controller.time_step(net, step)
        pandapower.runpp(net, run_control=True, numba=False)
        assert_allclose(ours.vm_pu[0], net.res_bus.vm_pu, atol=1e-6)
        highest = np.r_[net.res_trafo.loading_percent, net.res_trafo3w.loading_percent].max()
        assert flow.figures(ours)[0, 2] == pytest.approx(highest, abs=1e-3)


@pytest.mark.parametrize("as_column", [False, True])
@pytest.mark.parametrize(
    "spelling",
    [
        lambda index: index,
        lambda index: index.tz_localize(None),
        lambda index: index.strftime("%d.%m.%Y %H:%M"),
    ],
)
def test_the_profiles_keep_their_times_over_a_clock_change(tmp_path, spelling, as_column):
    index = pd.date_range("2023-03-25", periods=ROWS, freq="15min", tz="Europe/Berlin")
    net = village(None if as_column else spelling(index))
    if as_column:
        net["profiles"] = {"load": pd.DataFrame({"time": spelling(index)})}
    assert read_feeder(saved(net, tmp_path)).profiles.index.equals(index)


def test_a_grid_without_storage_gets_batteries_and_runs(tmp_path):
    case = grid_case(saved(village(), tmp_path))
    assert "batteries were added" in case.notes[-1]
    run = simulate(case, None)
    before_kw = run.real_load_kw - run.real_pv_kw
    assert (before_kw + run.filter(regex="^battery").sum(axis=1)).std() < 0.5 * before_kw.std()


def bus_out(net):
    net.bus.loc[12, "in_service"] = False


def transformer_out(net):
    net.trafo.loc[1, "in_service"] = False


@pytest.mark.parametrize("change", [bus_out, transformer_out])
def test_a_dead_feeder_has_no_load_and_no_battery(tmp_path, change):
    change(net := pandapower.networks.create_cigre_network_mv(with_der="pv_wind"))
    table = pd.DataFrame(np.ones((ROWS, 1)) * net.load.p_mw.to_numpy())
    ConstControl(net, "load", "p_mw", net.load.index, list(table), DFData(table))
    pandapower.create_storage(net, 13, 0, 1, sn_mva=0.5)
    case = grid_case(saved(net, tmp_path))
    pandapower.runpp(net, numba=False)
    served_kw = 1e3 * (net.res_load.p_mw.sum() - net.res_sgen.p_mw.sum())
    assert case.feeder.sizes_kw.sum() == pytest.approx(served_kw)
    assert case.feeder.sizes_kw.sum() == pytest.approx(22_448, abs=1)
    assert "batteries were added" in case.notes[-1]
    assert isinstance(case.feeder.network, Network)
    assert net.res_bus.vm_pu[case.feeder.storage.bus].notna().all()


@pytest.mark.parametrize(
    ("stated", "power_kw", "min_kwh"),
    [
        ({"sn_mva": 2, "max_p_mw": 0.2, "min_e_mwh": 0.3}, 200, 300),
        ({"sn_mva": 2, "max_p_mw": 0.2, "min_p_mw": -0.1, "min_e_mwh": 0.95}, 100, 950),
        ({"sn_mva": 0.0734, "max_p_mw": 0, "min_p_mw": -0.073352}, 73.4, 100),  # as in simbench
        ({}, 50, 100),
    ],
)
def test_a_storage_unit_keeps_its_stated_limits(stated, power_kw, min_kwh):
    pandapower.create_storage(net := village(), 2, p_mw=0.05, max_e_mwh=1, **stated)
    case = Case(feeder_of(net), range(ROWS))
    assert case.feeder.storage.min_kwh.isna().all() == ("min_e_mwh" not in stated)
    for share in (1, 0.25):
        (battery,) = case.with_battery_size(share).batteries.values()
        assert battery.power_kw == pytest.approx(share * power_kw)
        assert battery.min_kwh == pytest.approx(share * min_kwh)
        assert battery.min_kwh <= battery.stored_kwh < battery.top_kwh


@pytest.mark.parametrize(
    ("generates", "labels", "kind"),
    [
        (False, ["H0-A_pload"], "home"),
        (False, ["Air_Semi-Parallel_1_qload"], "heat pump"),
        (False, ["Soil_Alternative_2"], "heat pump"),
        (False, ["HLS_A_3.7_pload"], "charger"),
        (False, ["APLS_0.033"], "charger"),
        (False, ["G3-M_pload"], "business"),
        (False, ["L2-A_pload"], "business"),
        (False, ["lv_rural1_pload", np.nan, "MV1.101 Load 2"], "other"),
        (False, [None, "wye", "WP3"], "heat pump"),
        (False, [None, "wye", "Wallbox of house 3"], "charger"),
        (False, [None, "wye", "Level crossing"], "other"),
        (True, ["WP4"], "wind"),
        (True, ["mv_add1", "PV"], "pv"),
        (True, ["lv_rural1", "lv_RES"], "other"),
    ],
)
def test_an_element_is_known_by_its_labels(generates, labels, kind):
    assert element_kind(generates, *labels) == kind


def without_profiles(net):
    net.controller = net.controller.iloc[:0]


def with_a_gap(net):
    net.controller.object[0].data_source.df.iloc[5, 0] = np.nan


def stamped(index):
    return lambda net: net.update(village(index))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (without_profiles, "has a profile"),
        (with_a_gap, "no number in row 5"),
        (stamped(pd.date_range("2023", periods=ROWS, freq="h")), "coarser than 15 minutes"),
        (stamped(3600 * np.arange(ROWS)), "neither dates nor row numbers"),
        (lambda net: pandapower.create_storage(net, 2, 0, np.nan), "has no size"),
        (lambda net: net.ext_grid.drop(0, inplace=True), "cannot solve this grid"),
    ],
)
def test_a_grid_that_cannot_be_studied_says_why(tmp_path, change, cause):
    change(net := village())
    with pytest.raises(InputError, match=cause):
        read_feeder(saved(net, tmp_path))


@pytest.mark.parametrize("text", ["", "[1]", '{"bus": 1}', "time,kw"])
def test_another_file_is_no_grid(tmp_path, text):
    (path := tmp_path / "grid.json").write_text(text)
    with pytest.raises(InputError, match="no pandapower net"):
        read_feeder(str(path))


def test_the_sensitivities_predict_the_ac_flow_near_the_limits():
    feeder = rural_case().feeder
    buses, flow = list(feeder.storage.bus), feeder.network.power_flow()
    limits = limits_of(feeder, buses)
    export_kw = -(feeder.profiles @ feeder.sizes_kw)
    factors = feeder.profiles[export_kw > 150].to_numpy()[::20]
    power_kw = np.random.default_rng(0).uniform(0, 15, (len(factors), len(buses)))
    p_kw = factors @ feeder.by_bus("p_kw").to_numpy()
    p_kw += power_kw @ (feeder.network.buses == np.c_[buses])
    exact = flow.figures(flow.solve(p_kw, factors @ feeder.by_bus("q_kvar").to_numpy()))
    linear = limits.offset + factors @ limits.by_profile + power_kw @ limits.by_battery
    assert_allclose(1 + 0.05 * linear[:, :-1].max(1), exact[:, 1], atol=1e-3)
    assert_allclose(-100 * linear[:, -1], exact[:, 2], atol=1.5)
