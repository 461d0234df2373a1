import os

import numpy as np
import pandas as pd
import pytest
import typer
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from finestep.adapters.simulators.grid import Grids
from finestep.benchmarks.mpc import scenario
from finestep.benchmarks.mpc.protocol import Span
from finestep.benchmarks.mpc.tasks import simulate_run
from finestep.benchmarks.setting import Setting
from finestep.benchmarks.speed.stock import StockController, StockGrid
from finestep.resamplers import fit, upsample
from finestep.scenarios import comparison, options, rural_mpc, training
from finestep.scenarios.case import rural_case
from finestep.scenarios.choices import Choices
from finestep.scenarios.comparison import run_method
from finestep.scenarios.figures import battery_kw, residual_kw
from finestep.scenarios.results import Results
from finestep.scenarios.runs import Run
from finestep.scenarios.upsampling import upsampled_profiles
from finestep.scenarios.world import hourly_profiles


@pytest.fixture(scope="module")
def week():
    return {name: run_method(rural_case(), name) for name in ("truth", "hold", "linear", "auto")}


def command(*arguments):
    app = typer.Typer()
    app.command()(rural_mpc.main)
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_figures_of_an_independent_loop(week):
    table = Results(rural_case(), Choices(list(week)), week).table.set_index("method")
    columns = ["battery_rmse_kw", "battery_mae_kw", "regret_percent", "peak_export_kw"]
    expected = [[0, 0, 0, 210.31], [1.911, 0.781, 0.897, 237.94], [1.291, 0.566, 0.411, 217.69]]
    assert_allclose(table.loc[["truth", "hold", "linear"], columns], expected, rtol=0.005)
    assert abs(table.energy_error_percent.auto) < 1e-9
    assert table.battery_rmse_kw.auto < 0.85 * table.battery_rmse_kw.linear


def test_the_world_upsamples_as_the_library_does(week):
    case = rural_case()
    expected = upsample(hourly_profiles(case), "15min") @ case.feeder.by_bus("p_kw").sum(axis=1)
    assert_allclose(residual_kw(week["auto"], "study"), expected[case.index], atol=1e-3)


@pytest.mark.parametrize("method", ["hold", "linear", "auto", "realistic"])
def test_the_study_has_the_figures_of_a_world_with_resampler_entities(method):
    case = options.read_case(options.CaseOptions(start="2016-06-06", days=2, pv="pvdaq"))
    run, choices = Run(method=method), Choices([method])
    upsampled = upsampled_profiles(case, run, method, {})
    study = simulate_run(case, run, [Span(case.quarters)], choices, upsampled)
    assert_allclose(study, run_method(case, method), rtol=1e-3, atol=0.02)


def test_every_step_is_that_of_clarabel_and_pandapower(week):
    case, run = rural_case(), week["truth"]
    controller, grid = StockController(list(case.batteries.values())), StockGrid()
    stored_kwh = run[[f"stored_{bus}_kwh" for bus in case.batteries]].to_numpy()
    power_kw = run[[f"battery_{bus}_kw" for bus in case.batteries]].to_numpy()
    for step in range(1, 672, 5):
        quarter = case.quarters[step]
        exact = controller.plan_kw(
            grid.residual_kw[quarter:][:96], stored_kwh[step - 1], solver="CLARABEL"
        )
        assert_allclose(power_kw[step], exact[:, 0], atol=0.05)
        grid.solve(quarter, power_kw[step])
        voltages, row = grid.net.res_bus.vm_pu.iloc[1:], run.iloc[step]
        assert_allclose(
            [row.real_vm_min_pu, row.real_vm_max_pu],
            [voltages.min(), voltages.max()],
            rtol=0,
            atol=1e-6,
        )
        assert row.real_transformer_percent == pytest.approx(
            grid.net.res_trafo.loading_percent[0], abs=1e-3
        )
        assert row.real_line_percent == pytest.approx(
            grid.net.res_line.loading_percent.max(), abs=1e-3
        )


@pytest.mark.parametrize(
    ("start", "quarters"), [("01-01", 96), ("03-27", 92), ("10-30", 100), ("12-31", 96)]
)
def test_the_odd_days_of_the_year(start, quarters):
    run = run_method(rural_case(f"2016-{start}", 1), "auto")
    assert (len(run), f"{run.index[0]:%H:%M}", f"{run.index[-1]:%H:%M}") == (
        quarters,
        "00:00",
        "23:45",
    )
    assert np.isfinite(run).all(axis=None)
    assert run.study_load_kw.sum() == pytest.approx(run.real_load_kw.sum())


def test_the_command_writes_its_three_files(tmp_path):
    done = command(
        "--days", 1, "--methods", "Hold, realistic", "--pv", "simbench", "--out", tmp_path
    )
    assert done.exit_code == 0, done.output
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "report.html",
        "results.csv",
        "timeseries.csv",
    ]
    assert list(pd.read_csv(tmp_path / "results.csv").method) == ["truth", "hold", "realistic"]
    series = pd.read_csv(tmp_path / "timeseries.csv")
    assert (series.columns[0], series.time[96], len(series)) == (
        "time",
        "2016-04-11T00:00:00+02:00",
        288,
    )
    assert battery_kw(series).shape[1] == 4
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "exactly linear between hourly samples" in page
    assert "<script src" not in page
    assert "none is named" in done.output
    assert "Where on the feeder" in page


def test_the_published_table_is_the_commands(tmp_path):
    assert command("--days", 1, "--methods", "hold,auto", "--out", tmp_path).exit_code == 0
    table = scenario.run(Setting(None, "quick", tmp_path))["scenario"]
    pd.testing.assert_frame_equal(table, pd.read_csv(tmp_path / "results.csv"))


def test_long_work_runs_in_processes_that_are_not_forked(monkeypatch):
    case = rural_case(days=1)
    monkeypatch.setattr(comparison, "_LONG_STEPS", 0)
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("forked beside threads"), raising=False)
    runs = comparison.run_methods(case, Choices(["hold"]))
    assert runs["hold"].equals(run_method(case, "hold"))


@pytest.fixture
def plants(tmp_path):
    index = pd.date_range(
        "2019-01-01", "2020-01-01", freq="15min", tz="UTC", inclusive="left", name="time"
    )
    spike = np.where((index.hour == 10) & (index.minute == 15), 1.0, 0) * index.dayofyear
    frame = pd.DataFrame({"east_kw": spike, "west_kw": 7 * np.roll(spike, 8)}, index)
    frame.iloc[101 * 96 + 30, 0] = np.nan
    frame.to_csv(tmp_path / "pv.csv")
    return tmp_path / "pv.csv"


@pytest.mark.parametrize(("start", "day"), [("2016-06-01", 153), ("2016-12-31", 365)])
def test_measured_pv_is_aligned_scaled_and_dealt_in_turn(plants, tmp_path, start, day):
    assert (
        command(
            "--pv", plants, "--start", start, "--days", 1, "--methods", "truth", "--out", tmp_path
        ).exit_code
        == 0
    )
    series = pd.read_csv(tmp_path / "timeseries.csv")
    pv_kw = series.real_pv_kw.set_axis(pd.to_datetime(series.time, utc=True).dt.strftime("%H:%M"))
    sizes_kw = np.array([40, 78.4, 19, 23, 48.9, 117.2, 24.5, 117.2, 40, 23, 78.4, 19])
    own = rural_case().feeder
    sizes_kw *= own.profiles.max()[own.elements.profile[own.elements.is_pv]].to_numpy()
    expected = {"10:15": sizes_kw[::2].sum() * day / 365, "12:15": sizes_kw[1::2].sum() * day / 365}
    assert pv_kw[pv_kw > 0].to_dict() == pytest.approx(expected)


def test_a_gap_in_measured_pv_is_filled_on_request_only(plants, tmp_path):
    arguments = "--pv", plants, "--days", 1, "--methods", "truth", "--out", tmp_path
    refused = command(*arguments)
    assert refused.exit_code == 2
    assert "'east_kw' for 11 April 09:30" in refused.output
    assert command(*arguments, "--pv-fill").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "hold,cubic"], "Unknown method 'cubic'"),
        (["--start", "2017-01-01"], "outside the profiles"),
        (["--start", "11.04.2016"], "like 2016-04-11"),
        (["--start", "2016-12-30"], "Give 1 to 2"),
        (["--days", "0"], "does not fit"),
        (["--out", f"{__file__}/results"], "Cannot write"),
        (["--pv", "nowhere.csv"], "nowhere.csv"),
        (["--pv-scale", "0"], "above 0"),
        (["--profile", "charger"], "NAME=FILE"),
        (["--method", "absent.py:f"], "cannot be loaded"),
        (["--controller", "costs"], "Did you mean 'cost'"),
        (["--forecast", "dayahead"], "Did you mean 'day-ahead'"),
        (["--tariff", "levy=0.1"], "Did you mean 'levies'"),
        (["--tariff", "peak=high"], "Give euros"),
    ],
)
def test_bad_input_is_refused_before_any_work(monkeypatch, tmp_path, arguments, message):
    monkeypatch.setattr(options, "grid_case", lambda *_: pytest.fail("work has begun"))
    done = command("--out", tmp_path, *arguments)
    assert done.exit_code == 2
    assert message in done.output


def test_ctrl_c_inside_a_world_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(self, step, inputs):
        raise KeyboardInterrupt

    monkeypatch.setattr(Grids, "advance", interrupt)
    assert command("--days", 1, "--methods", "hold", "--out", tmp_path).exit_code != 0
    assert not list(tmp_path.iterdir())


def test_a_model_is_trained_once_for_its_data(monkeypatch, tmp_path):
    fitted = []
    monkeypatch.setenv("FINESTEP_CACHE", str(tmp_path))
    monkeypatch.setattr(
        training, "fit", lambda *args, **options: fitted.append(1) or fit(*args, **options)
    )
    case = rural_case(days=1)
    first, second = (run_method(case, "gat-untrained") for _ in range(2))
    assert len(fitted) == 1
    assert first.equals(second)
    next(tmp_path.glob("gat-*")).write_bytes(b"damaged")
    run_method(case, "gat-untrained")
    case.feeder.profiles.iloc[0, 0] += 0.1
    run_method(case, "gat-untrained")
    assert len(fitted) == 3


OWN_CODE = """
import numpy as np

def flat(coarse, to):
    return np.repeat(coarse.to_numpy(), 4, axis=0)

def follow(now):
    return np.full(len(now.stored_kwh), -now.residual_kw[0] / 100)

def last_hour(past, ahead):
    assert past.index[-1] < ahead[0]
    return np.tile(past.iloc[-1], (len(ahead), 1))
"""


def test_the_users_method_controller_and_forecast_run_on_another_grid(tmp_path):
    (code := tmp_path / "mine.py").write_text(OWN_CODE, "utf-8")
    own = {"--method": "flat", "--controller": "follow", "--forecast": "last_hour"}
    words = [word for option, name in own.items() for word in (option, f"{code}:{name}")]
    done = command(
        *words, "--grid", "1-LV-rural1--0-sw", "--days", 1, "--methods", "hold", "--out", tmp_path
    )
    assert done.exit_code == 0, done.output
    table = pd.read_csv(tmp_path / "results.csv", index_col="method")
    assert list(table.index) == ["truth", "hold", "flat", "forecast-only"]
    assert set(table.controller) == {"follow"}
    assert table.battery_rmse_kw["flat"] == pytest.approx(table.battery_rmse_kw["hold"])
    held = pd.read_csv(tmp_path / "timeseries.csv").query("method == 'hold'")
    assert held.expected_kw.iloc[4:].nunique() == 1  # forecasts come at midnight of winter time
    assert_allclose(battery_kw(held).iloc[0], -held.expected_kw.iloc[0] / 100)


def test_a_cost_controller_needs_prices_and_takes_them_from_a_file(tmp_path):
    arguments = "--controller", "cost", "--days", 1, "--methods", "truth", "--out", tmp_path
    assert "Give --prices" in command(*arguments).output
    hours = pd.date_range("2019-04-01", "2019-05-01", freq="h", tz="Europe/Berlin", name="time")
    prices = pd.DataFrame({"Price [EUR/MWh]": 100.0 * hours.dayofweek + hours.hour}, hours)
    prices.to_csv(tmp_path / "prices.csv")
    case = options.read_case(options.CaseOptions(prices=tmp_path / "prices.csv"))
    expected = (100 * case.index.dayofweek + case.index.hour) / 1e3
    assert_allclose(case.price_eur_kwh[case.index], expected)
    assert command(*arguments, "--prices", tmp_path / "prices.csv").exit_code == 0
    assert np.isfinite(pd.read_csv(tmp_path / "results.csv").cost_eur).all()
