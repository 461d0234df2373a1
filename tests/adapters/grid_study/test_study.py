"""`study_grid` and `finestep grid`, against pandapower's own power flow."""

import shlex
from pathlib import Path

import numpy as np
import pandapower
import pandas as pd
import pytest
import simbench
from distributed import LocalCluster
from numpy.testing import assert_allclose
from pandapower.control import ConstControl
from pandapower.timeseries import DFData
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

from finestep.adapters import study_grid
from finestep.adapters.cli.app import app
from finestep.adapters.grid_study.grid import read_grid
from finestep.adapters.grid_study.options import Options
from finestep.adapters.grid_study.study import run_study
from finestep.benchmarks import grid as benchmark
from finestep.resamplers import InputError, downsample

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
TABLES = {"House 1": ("load", 0), "Wallbox 1": ("load", 1), "PV 1": ("sgen", 0)}
TABLES["Storage 1"] = "storage", 0


def figure(table, element, name):
    return table.query("element == @element and figure == @name").set_index("index")


def play(net, profiles):
    for name, (element, index) in TABLES.items():
        ConstControl(net, element, "p_mw", index, name, DFData(profiles[[name]]))


def by_pandapower(net, profiles):
    """(steps, elements) for each table of results."""
    results = {"bus": [], "line": [], "trafo": []}
    for _, powers in profiles.iterrows():
        for name, (element, index) in TABLES.items():
            net[element].loc[index, "p_mw"] = powers[name]
        pandapower.runpp(net, numba=False)
        for element, rows in results.items():
            rows.append(net[f"res_{element}"]["vm_pu" if element == "bus" else "loading_percent"])
    return {element: np.array(rows) for element, rows in results.items()}


def powers_kw(net, profiles=None, **options):
    """Each element's P and Q over time, as they were read; and what the user was told."""
    told = []
    grid = read_grid(net, profiles, Options(**options), told.append)
    rows = grid.powers.itertuples()
    powers = {
        (row.name, "p" if row.p_kw else "q"): (row.p_kw + row.q_kvar) * grid.profiles[row.profile]
        for row in rows
    }
    return pd.DataFrame(powers), " ".join(told)


@pytest.mark.parametrize("slow", [False, True])
def test_the_hourly_figures_and_the_truth_are_pandapowers(net, quarters, slow):
    quarters = quarters["2025-06-02 17:00":"2025-06-02 19:45"]
    net.line["max_loading_percent"], net.bus["min_vm_pu"] = 15.0, 0.99
    dead = pandapower.create_bus(net, 0.4)
    pandapower.create_line(net, 4, dead, 0.1, "NAYY 4x50 SE", in_service=False)
    pandapower.create_load(net, dead, 0.05)
    pandapower.create_shunt(net, 3, -0.002, in_service=slow)
    play(net, quarters)
    told = []
    table = run_study(net, None, Options("30min", "1h", 1), None, told.append).elements
    assert ("So pandapower solves each step" in " ".join(told)) == slow

    for column, step, step_h in (("hourly", "1h", 1), ("truth", "30min", 0.5)):
        real = by_pandapower(net, downsample(quarters, step))
        assert_allclose(figure(table, "bus", "vm_min_pu")[column], real["bus"].min(0), atol=1e-5)
        assert_allclose(figure(table, "bus", "vm_max_pu")[column], real["bus"].max(0), atol=1e-5)
        for element in ("line", "trafo"):
            ours = figure(table, element, "max_loading_percent")[column]
            assert_allclose(ours[:3], real[element].max(0)[:3], atol=0.01)
        beyond = {"line": real["line"] > 15, "bus": real["bus"] < 0.99}
        for element, broken in beyond.items():
            assert broken.any()
            ours = figure(table, element, "violation_h")[column].to_numpy()
            assert_allclose(ours, np.r_[step_h * broken.sum(0)[:-1], np.nan])


def test_the_draws_know_nothing_of_the_truth(net, quarters, hours):
    checked = study_grid(net, coarse="1h", profiles=quarters, draws=3)
    assert_frame_equal(checked.drop(columns="truth"), study_grid(net, profiles=hours, draws=3))


def test_the_miss_goes_to_the_kinds_behind_each_line(net, hours):
    result = run_study(net, hours, Options(draws=5), None, print)
    causes = result.causes.query("element == 'line'")[["home", "charger", "pv"]].to_numpy()
    assert (causes > 0.05 * causes.sum(1, keepdims=True))[1:].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert causes[0, 0] > 0
    misses = (result.draws.worst - result.hourly.worst).clip(0).mean(0)
    assert_allclose(causes.sum(1), misses[:3], atol=1e-4)
    # The wallbox's hours show three quarters of its rating, and no draw passes that rating.
    line = figure(result.elements, "line", "max_loading_percent").loc[1]
    assert line.hourly < line.low <= line.high < 1.36 * line.hourly


def test_batches_leave_no_trace(net, hours, monkeypatch):
    whole = run_study(net, hours, Options(draws=2, loading_percent=20), None, print)
    monkeypatch.setattr("finestep.adapters.grid_study.year._BATCH_STATES", 7)
    cut = run_study(net, hours, Options(draws=2, loading_percent=20), None, print)
    assert_frame_equal(cut.elements, whole.elements, atol=1e-3)
    assert_frame_equal(cut.causes, whole.causes, atol=1e-3)
    assert_allclose(cut.draws.mean_curve, whole.draws.mean_curve, atol=1e-3)
    assert_allclose(cut.hourly.curve[:, 0], cut.hourly.worst)


def test_the_numbers_do_not_depend_on_the_workers(net, hours):
    alone = study_grid(net, profiles=hours, draws=5)
    assert study_grid(net, profiles=hours, draws=5, workers=2).equals(alone)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        assert study_grid(net, profiles=hours, draws=5, scheduler=address).equals(alone)


def test_a_flow_without_a_solution_is_reported_and_is_no_zero(net, hours, tmp_path):
    hours.loc[time := pd.Timestamp("2025-06-04 07:00Z"), "House 1"] = 20
    with pytest.warns(UserWarning, match=r"did not converge \(1 in the hourly.*2025-06-04 0[67]"):
        table = study_grid(net, profiles=hours, draws=2, out=tmp_path)
    unsolved = pd.read_csv(tmp_path / "unsolved.csv", parse_dates=["time"])
    assert list(unsolved.query("study == 'hourly'").time) == [time]
    assert table.unsolved_h[0] == unsolved.query("study == 'draws'").years.sum() / 4 / 2 > 0
    assert figure(table, "bus", "vm_min_pu").hourly.min() > 0.95
    assert "did not converge" in (tmp_path / "report.html").read_text("utf-8")


def test_columns_find_their_elements_and_units(net, quarters):
    expected, _ = powers_kw(net, quarters)
    assert_allclose(expected["House 1", "q"], expected["House 1", "p"] / 3)
    assert_allclose(expected["PV 1", "p"], -1e3 * quarters["PV 1"])
    scales = {"house_1 [kW]": 1e3, "load.1": 1e6, "sgen PV 1 (kWh)": 250, "Storage 1 p_mw": 1}
    spelled = quarters.set_axis(list(scales), axis=1) * list(scales.values())
    spelled["House 1 reactive power in kvar"], spelled["Hous 2"] = 2.0, 1.0
    powers, told = powers_kw(net, spelled, unit="W")
    expected["House 1", "q"] = 2.0
    assert_frame_equal(powers, expected, check_like=True)
    assert "match no element, and are left out: 'Hous 2'." in told


def test_a_column_replaces_one_of_the_nets_profiles(net, quarters, hours):
    play(net, quarters.assign(spare=0.0))
    net.controller.object[0].data_source.df["spare"] = 0.0
    powers, told = powers_kw(net, 2 * hours[["PV 1"]])
    assert_allclose(powers["PV 1", "p"], -2e3 * hours["PV 1"])
    assert_allclose(powers["House 1", "p"], 1e3 * hours["House 1"])
    assert "match no element: 'spare'." in told
    with pytest.raises(InputError, match="do not have the times"):
        powers_kw(net, hours[["PV 1"]].shift(30, "D"))


def test_numbered_rows_count_as_hours_and_say_so(net, hours):
    play(net, 1e3 * hours.reset_index(drop=True))
    with pytest.raises(InputError, match=r"'House 1', 'Wallbox 1'.*kW where MW are meant"):
        powers_kw(net)
    powers, told = powers_kw(net, unit="kW")
    assert_allclose(powers["House 1", "p"], 1e3 * hours["House 1"])
    assert powers.index.freq == "h" and "count as 1h each" in told


@pytest.mark.parametrize("footer", [None, "", "Total,1,2\n"])
def test_a_table_for_pandapowers_time_series_is_taken_as_it_is(net, hours, tmp_path, footer):
    """Its rows are numbered, and its columns are the loads' indices."""
    numbered = hours.reset_index(drop=True)
    profiles = numbered[["House 1", "Wallbox 1"]].set_axis([0, 1], axis=1)
    if footer is not None:
        text, profiles = profiles.to_csv(index_label="time_step") + footer, tmp_path / "loads.csv"
        profiles.write_text(text)
    ConstControl(net, "sgen", "p_mw", 0, "PV 1", DFData(numbered[["PV 1"]]))
    powers, told = powers_kw(net, profiles, step="1h")
    for name, sign in {"House 1": 1, "Wallbox 1": 1, "PV 1": -1}.items():
        assert_allclose(powers[name, "p"], sign * 1e3 * hours[name])
    assert powers.index.freq == "h" and "indices of net.load" in told


def test_pandapower_recovers_from_a_state_without_a_solution(net, hours):
    pandapower.create_shunt(net, 3, -0.002)
    flow = read_grid(net, hours, Options(), print).network.power_flow()
    p_kw = np.outer([10, 30, 1e6, 30, 10], [0, 0, 1, 0, 0])
    vm_pu, _, solved = flow.solve_each(p_kw, 0 * p_kw)
    assert solved.tolist() == [True, True, False, True, True]
    assert_allclose(vm_pu[:2], vm_pu[:2:-1], atol=1e-8)


def test_a_long_study_logs_its_progress(net, hours, monkeypatch, capsys):
    study_grid(net, profiles=hours, draws=2)
    assert not capsys.readouterr().err
    monkeypatch.setattr("finestep.adapters.grid_study.study._LONG_FLOWS", 100)
    study_grid(net, profiles=hours, draws=2)
    assert "Draws: 2 of 2" in capsys.readouterr().err


def test_each_element_follows_its_own_table_of_profiles(net):
    """In simbench's medium-voltage grids, a load, a plant and a store share one name."""
    time = pd.date_range("2016", periods=4, freq="h").strftime("%d.%m.%Y %H:%M")
    columns = {"load": ["lv_pload", "lv_qload"], "renewables": ["lv"], "storage": ["lv"]}
    rng = np.random.default_rng(0)
    net["profiles"] = {
        table: pd.DataFrame({"time": time} | {name: rng.random(4) for name in names})
        for table, names in (columns | {"powerplants": []}).items()
    }
    net.storage["p_mw"] = -0.01
    for element in ("load", "sgen", "gen", "storage"):
        net[element]["profile"] = "lv"
    powers, expected = powers_kw(net)[0], simbench.get_absolute_values(net, True)
    for name, (element, index) in TABLES.items():
        sign = -1 if element == "sgen" else 1
        assert_allclose(powers[name, "p"], sign * 1e3 * expected[element, "p_mw"][index])


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda hours: None, {}, "No supplied element of this grid has a profile"),
        (lambda hours: hours.add_prefix("x"), {}, "None of the columns 'xHouse 1'"),
        (lambda hours: hours.assign(load_0=1.0), {}, "both set p_mw"),
        (lambda hours: hours.drop(hours.index[5]), {}, "no number at 2025-06-02 05:00"),
        (lambda hours: hours.assign(**{"PV 1": np.nan}), {}, "'PV 1' has no numbers"),
        (lambda hours: hours.rename(columns={"PV 1": "PV 1 [kWp]"}), {}, "'kwp' is no unit"),
        (lambda hours: hours[["PV 1"]].set_axis([0], axis=1), {}, "'load 0' or 'sgen 0'"),
        (lambda hours: hours.reset_index(drop=True), {}, "only numbered"),
        (lambda hours: hours.set_axis(hours.index.astype(str)), {}, "needs a DatetimeIndex"),
        (lambda hours: hours[:2], {}, "cover 2 whole steps"),
        (lambda hours: hours[::24], {}, "steps up to 6h"),
        (lambda hours: 1e3 * hours, {}, "kW where MW are meant"),
        (lambda hours: 60 * hours, {"unit": "MW"}, "does not converge at"),
        (lambda hours: hours, {"to": "25min"}, "does not split"),
        (lambda hours: hours, {"to": "1ms"}, "the limit is 120,000,000"),
        (lambda hours: hours, {"coarse": "1h"}, "hold no truth"),
        (lambda hours: hours, {"draws": 0}, "at least 1"),
        (lambda hours: hours, {"voltage_pu": (90, 110)}, "no voltage band"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    net, hours, tmp_path, change, options, cause
):
    with pytest.raises(InputError, match=cause):
        run_study(net, change(hours), Options(**options), tmp_path / "out", print)
    assert not list(tmp_path.iterdir())


def test_the_command_leads_with_what_only_the_fine_step_breaks(net, hours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net.line.loc[1, "name"] = name = '=1+1 <img src=x onerror="alert(1)"></script>'
    net.line["max_loading_percent"] = 100, 9, 100  # the wallbox gives 11.5 %, and 8.6 % by hours
    pandapower.to_json(net, "net.json")
    ends = (1e3 * hours.assign(stray=1.0)).shift(1, "h")
    ends.to_csv("hours.csv", sep=";", decimal=",")

    def finestep(flags):
        line = f"grid net.json --profiles hours.csv --label end --draws 5 -o out {flags}"
        return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)

    done = finestep("--unit kW")
    assert done.exit_code == 0 and "left out: 'stray'" in done.stderr
    assert f"probably beyond them at 15min: 1 line. The worst is {name}, in 100%" in done.stdout
    table = pd.read_csv("out/elements.csv")
    line = figure(table, "line", "violation_h").loc[1]
    assert (line["name"], line.hourly, line.probability) == (f"'{name}", 0, 1)
    page = Path("out/report.html").read_text("utf-8").partition("<body>")[2]
    assert "<img" not in page and "\\u003cimg" not in page and "=1+1 &lt;img" in page
    assert "2025-06-02 to 2025-06-07" in page
    assert page.count('"showSendToCloud": false') == page.count("Plotly.newPlot(") > 0

    refused = finestep("")
    assert refused.exit_code == 2 and "Give --unit kW" in refused.stderr


def test_the_benchmark_scores_each_way_of_drawing(net, quarters):
    options = Options(coarse="1h", draws=5)
    rows = pd.DataFrame(benchmark.scores(read_grid(net, quarters, options, print), options))
    assert list(rows.draws) == list(benchmark.SAMPLERS)
    assert rows.median_error_percent.nunique() == 3
    assert (rows.median_error_percent < rows.hourly_error_percent).all()
