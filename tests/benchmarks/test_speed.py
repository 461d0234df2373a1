"""The `speed` table has every method. Nothing is timed."""

import sys

import pytest
from typer.testing import CliRunner

from finestep.adapters.cli.app import app
from finestep.benchmarks import speed
from finestep.benchmarks.manual.speed import markdown
from finestep.benchmarks.setting import Setting
from finestep.benchmarks.speed import grids, timing, worlds
from finestep.benchmarks.speed.inputs import DAY, DECADE, THOUSAND, YEAR
from finestep.benchmarks.speed.timing import TENTH
from finestep.resamplers import GAP_METHODS, METHODS


@pytest.fixture
def few_processes(monkeypatch, capsys):
    """Starting Python is most of a quick run, so all but the audits' commands run in this one."""
    in_own_process = timing.run_process

    def run(command):
        if any(word.endswith("world.py") for word in command):
            return in_own_process(command)
        if command[1] == "-m":
            result = CliRunner().invoke(app, command[3:], catch_exceptions=False)
            assert result.exit_code == 0, result.stderr
        else:
            monkeypatch.setattr(sys, "argv", ["-c", *command[3:]])
            exec(command[2], {})
        return timing.Cost(1.0, 1.0), capsys.readouterr().out

    for module in (timing, worlds):
        monkeypatch.setattr(module, "run_process", run)


def test_a_process_reports_its_memory_and_its_output_or_its_failure():
    script = "import time; held = b'x' * 10**8; time.sleep(0.3); print('done')"
    cost, said = timing.run_process([sys.executable, "-c", script])
    assert (said.strip(), cost.memory_mb > 100) == ("done", True)
    with pytest.raises(RuntimeError, match="no such table"):
        timing.run_process([sys.executable, "-c", "raise SystemExit('no such table')"])


def test_every_method_is_timed_through_every_interface(tmp_path, few_processes):
    table = speed.run(Setting(None, "quick", tmp_path))["speed"]
    assert (table.seconds > 0).all()
    cases = table.groupby("interface").case.agg(set)
    assert {*METHODS, *(f"fill_gaps, {name}" for name in GAP_METHODS)} <= cases["library"]
    assert set(METHODS) <= cases["mosaik"]
    assert {f"upsample, {name}" for name in METHODS} <= cases["command line"]
    assert {"resample, irregular log", "auto, observed", grids.CASE} <= cases["library"]
    assert {"resample", "audit", "run", grids.CASE} <= cases["command line"]
    spline = table[(table.interface == "library") & (table.case == "spline")]
    sizes = spline.groupby("against")["size"].agg(set)
    assert {DAY, YEAR, DECADE, THOUSAND} <= sizes["pandas cubic"]
    assert sizes[TENTH] == {DECADE, THOUSAND}
    assert (spline.memory_mb > 0).all()
    assert "| spline | pandas cubic |" in markdown(table)
