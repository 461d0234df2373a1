"""The control study as users run it: locally, on a cluster, and with code of their own."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose

from finestep.adapters.cluster import dask_client
from finestep.benchmarks.__main__ import main
from finestep.benchmarks.mpc.tables import STUDY_TABLES
from finestep.benchmarks.setting import PRICE_FILE, PV_FILE
from finestep.resamplers import METHODS, fit

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.xdist_group("study")

HOSTILE = """
import os, pathlib

def dies_once(now):
    if not (mark := pathlib.Path({mark!r})).exists():
        mark.touch()
        os._exit(1)
    return 0 * now.stored_kwh

def broken(coarse, to):
    raise ValueError("<b>no</b> quarters")
"""


def study(out, data=None, **options):
    main("mpc", data, "quick", out, **options)
    return read(out)


def read(out, name="mpc"):
    table = pd.read_csv(out / f"{name}.csv")
    return table[table.period == "all"] if "period" in table else table


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    quarters = pd.date_range("2018-12-31T23:00Z", periods=35040, freq="15min", name="time")
    sun = -np.cos((quarters.hour + quarters.minute / 60).to_numpy() * np.pi / 12).clip(max=0)
    hours = pd.date_range("2015-12-31T23:00Z", periods=8784, freq="h", name="time")
    tables = {
        PV_FILE: pd.DataFrame({"a_kw": sun * rng.uniform(0.5, 1, len(sun))}, quarters),
        PRICE_FILE: pd.DataFrame({"price_eur_per_mwh": rng.normal(30, 20, len(hours))}, hours),
    }
    for name, table in tables.items():
        (folder / name).parent.mkdir()
        table.round(3).to_csv(folder / f"{name}.csv.gz")
    return folder


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A scheduler and two workers, started as the manual says."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--scheduler-file", str(file), "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for words in (
            ["scheduler", "--port", "0"],
            ["worker", "--nworkers", "2", "--nthreads", "1"],
        ):
            process = subprocess.Popen([sys.executable, "-m", "dask", *words, *shared])
            stack.enter_context(process)
            stack.callback(process.terminate)
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """The whole quick study, without data, on one local worker."""
    out = tmp_path_factory.mktemp("quick")
    (readme := out / "README.md").write_text("a\n<!-- headline -->\n<!-- end of headline -->\nb\n")
    study(out, workers=1, readme=readme)
    return out


def test_the_quick_study_has_every_table_and_names_what_it_skips(quick):
    table = read(quick).set_index(["lookahead", "method"])
    assert set(table.pv) == {"simbench"}
    assert set(table.loc["causal"].index) == set(METHODS)
    full = table.loc["full"]
    assert full.battery_rmse_kw["truth"] == 0
    assert_allclose(
        full.battery_rmse_over_linear, full.battery_rmse_kw / full.battery_rmse_kw["linear"], 1e-4
    )
    assert full.battery_rmse_over_linear["auto"] < 1 < full.battery_rmse_over_linear["hold"]
    assert table.battery_rmse_kw["causal", "hold"] == full.battery_rmse_kw["hold"]
    assert all(set(read(quick, name).status) == {"done"} for name in STUDY_TABLES)
    assert "published" in set(read(quick, "mpc_paper").pv)
    record = json.loads((quick / "mpc.json").read_text("utf-8"))
    assert {"protocol", "seeds", "software", "data_sha256"} <= set(record)
    assert "Skipped every table with measured PV" in " ".join(record["notes"])
    tex = (quick / "mpc.tex").read_text("utf-8")
    labels = re.findall(r"\\label\{(tab:[a-z-]+)\}", tex)
    assert tex.count(r"\begin{table}") == len(set(labels)) == len(labels) > len(STUDY_TABLES)
    for caption in re.findall(r"\\caption\{(.*)\}", tex):
        assert re.search(r"1-LV-rural1--1-sw.*2016-05-29.*rotocol 2", caption)
        assert "knows" in caption


def test_two_days_give_no_interval_and_no_winner_and_say_so_first(quick):
    for name in ("mpc.md", "mpc.tex", "mpc_headline.md", "mpc.json"):
        assert "Quick size" in (quick / name).read_text("utf-8")[:100]
    assert "none is named" in (quick / "mpc.md").read_text("utf-8")
    table = read(quick)
    assert (table.columns[0], set(table["size"])) == ("size", {"quick"})
    assert table.battery_rmse_over_linear_low.isna().all()


def test_the_causes_are_split_by_kind_and_forecast_error_hides_upsampling(quick):
    causes = read(quick, "mpc_causes").query("method == 'linear' and forecast == 'perfect'")
    assert set(causes.upsampled) == {"both", "load", "home", "heat pump", "business", "pv"}
    held = read(quick, "mpc_forecasts").query("method == 'hold' and forecast != 'persistence'")
    assert held.forecast_rmse_kw.is_monotonic_increasing
    assert held.upsampling_share_of_regret.iloc[0] == 1
    assert held.upsampling_share_of_regret.iloc[-1] < 0.5


def test_only_what_is_asked_runs_and_a_log_sees_it(scheduler, tmp_path, capsys):
    asked = {"tables": "controllers", "controllers": "rule", "methods": "hold"}
    main(
        "mpc", None, "standard", tmp_path, start="2016-06-06", days=2, scheduler=scheduler, **asked
    )
    said = capsys.readouterr().err
    assert re.search(
        r"3 runs to do: about \d+ min.*upsampling: 1 of 1.*Simulating: 3 of 3", said, re.S
    )
    assert not (tmp_path / "mpc.csv").exists()
    table = read(tmp_path, "mpc_controllers")
    assert (set(table.controller), set(table.forecast)) == ({"rule"}, {"its meter"})
    assert (set(table.days), set(table.regret_percent)) == ({2}, {0})


def test_a_users_scheduler_waits_for_a_long_solve_while_the_study_runs(scheduler):
    def limit_s(client):
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.worker_ttl)

    with dask_client(scheduler, None, 1) as client:
        assert limit_s(client) == 3600
    with Client(scheduler, set_as_default=False) as client:
        assert limit_s(client) == 300


def test_the_headline_is_written_by_the_command(quick):
    for readme, folder in ((quick, quick), (ROOT, ROOT / "docs" / "results")):
        table = (folder / "mpc_headline.md").read_text("utf-8")
        assert "| auto |" in table
        assert f"<!-- headline -->\n{table}<!-- end" in (readme / "README.md").read_text("utf-8")


def test_a_cluster_resumes_a_study_and_gives_the_same_numbers(quick, scheduler, tmp_path, capsys):
    paths = sorted(shutil.copytree(quick / "mpc_runs", tmp_path / "mpc_runs").iterdir())
    for path in paths[::5]:
        path.unlink()
    kept = {path: path.stat().st_mtime_ns for path in paths if path.exists()}
    study(tmp_path, scheduler=scheduler)
    assert f"Resuming: {len(kept)} of {len(paths)}" in capsys.readouterr().err
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    for name in STUDY_TABLES:
        assert (tmp_path / f"{name}.csv").read_bytes() == (quick / f"{name}.csv").read_bytes()


def test_the_manuals_own_code_and_a_saved_model_join_every_table(quick, scheduler, tmp_path):
    page = (ROOT / "docs" / "study.md").read_text("utf-8")
    for name, code in re.findall(r"^```python (\S+)\n(.*?)^```", page, re.S | re.M):
        (tmp_path / name).write_text(code, "utf-8")
    hours = pd.Series(2 + np.sin(np.arange(200)), pd.date_range("2025", periods=200, freq="h"))
    fit("gat", hours, "15min", steps=0).save(tmp_path / "model.safetensors")
    (tmp_path / "mpc_runs").symlink_to(quick / "mpc_runs")
    methods = [f"{tmp_path}/my_method.py:{name}" for name in ("ramp", "Usual")]
    table = study(
        tmp_path,
        methods="spline",
        method=[*methods, f"mine={tmp_path}/model.safetensors"],
        controller=[f"{tmp_path}/my_controller.py:Level"],
        scheduler=scheduler,
    )
    for name in STUDY_TABLES:
        assert {"ramp", "Usual", "mine"} <= set(read(tmp_path, name).method)
    table = table.set_index(["controller", "lookahead", "method"]).sort_index()
    error = table.battery_rmse_kw["default"]
    assert error["full", "mine"] == pytest.approx(error["full", "spline"], 1e-3)  # untrained
    assert error["full", "ramp"] == error["causal", "ramp"] < error["full", "hold"]
    flatness = table.grid_rms_kw[:, "full", "truth"]
    assert flatness["Level"] > flatness["default"]
    headline = (tmp_path / "mpc_headline.md").read_text("utf-8")
    assert "| default | ramp |" in headline and "| Level | linear |" in headline


def test_a_killed_worker_loses_nothing_and_a_failure_shows(quick, scheduler, tmp_path, capsys):
    (code := tmp_path / "code.py").write_text(HOSTILE.format(mark=str(tmp_path / "died")), "utf-8")
    (tmp_path / "mpc_runs").symlink_to(quick / "mpc_runs")
    own = {"method": [f"{code}:broken"], "controller": [f"{code}:dies_once"]}
    with pytest.raises(SystemExit, match="1"):
        study(tmp_path, methods="hold", scheduler=scheduler, **own)
    assert (tmp_path / "died").exists()
    assert "Failed: broken with the controller default: ValueError" in capsys.readouterr().err
    for name in ("mpc", "mpc_runs"):
        table = read(tmp_path, name)
        assert list(table.status == "failed") == list(table.method == "broken")
    assert "<b>no</b>" not in (tmp_path / "mpc.html").read_text("utf-8")


def test_measured_pv_leads_and_prices_bring_the_cost_controllers(data, scheduler, tmp_path):
    table = study(
        tmp_path, data, methods="realistic", tables="main,controllers", scheduler=scheduler
    )
    assert list(table.pv.unique()) == ["measured", "simbench"]
    error = table.query("method == 'linear' and lookahead == 'full'").set_index("pv")
    assert error.residual_rmse_kw["measured"] > error.residual_rmse_kw["simbench"]
    for _, rows in read(tmp_path, "mpc_controllers").query("method == 'truth'").groupby("pv"):
        rows = rows.set_index("controller")
        assert rows.cost_eur["cost"] < rows.cost_eur[["none", "default"]].min()
        assert rows.cost_eur["cost-foresight"] == pytest.approx(rows.cost_eur.min(), 1e-3)
        assert rows.grid_rms_kw.idxmin() == "foresight"
        assert rows.grid_rms_kw["default"] < rows.grid_rms_kw[["none", "rule"]].min()
        assert (
            rows.real_transformer_percent["cost-grid-aware"] < rows.real_transformer_percent["cost"]
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": "cubic"}, "cubic"),
        ({"tables": "step"}, "Did you mean 'steps'"),
        ({"controllers": "cost"}, "needs prices"),
        ({"controllers": "rule", "tables": "main"}, "None of these --tables"),
        ({"start": "2017-01-01"}, "outside the profiles"),
        ({"method": ["absent.py:f"]}, "cannot be loaded"),
        ({"method": ["absent.safetensors"]}, "names no callable"),
        ({"method": ["auto=numpy:ones"]}, "is taken"),
        ({"controller": ["os:sep"]}, "not callable"),
        ({"grid": "1-LV-rural1-1-sw"}, "1-LV-rural1--1-sw"),
        ({"grid": "absent.json"}, "absent.json"),
        ({"readme": Path(os.devnull)}, "no place for the table"),
    ],
)
def test_bad_options_are_named_before_any_work(tmp_path, capsys, options, cause):
    with pytest.raises(SystemExit, match="2"):
        study(tmp_path, **options)
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
