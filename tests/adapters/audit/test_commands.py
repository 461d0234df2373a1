import json
import re
import subprocess
import sys
from pathlib import Path

import mosaik
import pandas as pd
import pytest
from typer.testing import CliRunner

from finestep.adapters.audit.script import USUAL_GC_THRESHOLD
from finestep.adapters.cli.app import app

WORLD = """
import json, os, sys
from finestep.adapters.mosaik_internals import quiet_world
from finestep.adapters.simulators.base import Stepped

class Meter(Stepped):
    models = {"Meter": {"attrs": ["=heat_kwh", "P[kW]", "state"]}}
    def advance(self, step, inputs):
        if step == 2 and "--fail" in sys.argv:
            raise ZeroDivisionError("the meter broke")
        self.outputs = {"Meter-0": {"=heat_kwh": [2, 6, 3][step], "P[kW]": step, "state": "on"}}

class Store(Stepped):
    models = {"Store": {"attrs": [], "any_inputs": True}}
    def advance(self, step, inputs):
        seen.append(inputs["Store-0"])

seen = []
config = {"Meter": {"python": "__main__:Meter"}, "Store": {"python": "__main__:Store"}}
for _ in range(1 + ("--twice" in sys.argv)):
    with quiet_world(config) as world:
        meter = world.start("Meter", step_size=3600).Meter()
        world.connect(meter, world.start("Store").Store(), "=heat_kwh", "P[kW]", "state")
        world.run(until=10800, print_progress=False)
with open("seen.json", "w") as file:
    json.dump(seen, file)
if "--exit" in sys.argv:
    os.chdir("..")
    sys.exit(7)
"""


@pytest.fixture
def finestep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("world.py").write_text(WORLD)
    return lambda words: CliRunner().invoke(app, words.split(), catch_exceptions=False)


def heat_kwh():
    seen = json.loads(Path("seen.json").read_text())
    assert {inputs["state"]["Meter-0.Meter-0"] for inputs in seen} == {"on"}
    return sum(inputs["=heat_kwh"]["Meter-0.Meter-0"] for inputs in seen)


@pytest.mark.parametrize(
    ("program", "worlds"), [("world.py", 1), ("-m world", 1), ("world.py -- --twice", 2)]
)
def test_a_world_is_audited_and_mended_unedited(finestep, program, worlds):
    done = finestep(f"audit {program}")
    assert (done.exit_code, heat_kwh()) == (0, 44 * worlds)
    assert '"=heat_kwh", from_step=3600, to_step=900, kind="sum"' in done.stdout
    links = pd.read_csv("links.csv")
    assert len(links) == 3 * worlds
    assert (links.source_attribute[0], links.energy_error_percent[0]) == ("'=heat_kwh", 300)
    assert "Meter-0.state to Store-0.state: left alone: text" in done.stdout
    done = finestep(f"run --links links.csv {program}")
    assert done.exit_code == 0
    assert f"Resampling {2 * worlds} of the {3 * worlds} rows" in done.stderr
    assert heat_kwh() == pytest.approx(11 * worlds)


def test_a_script_collects_garbage_as_under_python():
    command = [sys.executable, "-c", "import gc; print(gc.get_threshold()[0])"]
    assert int(subprocess.check_output(command)) == USUAL_GC_THRESHOLD


def test_an_audit_changes_no_result(finestep):
    subprocess.run([sys.executable, "world.py"], check=True)
    plain = json.loads(Path("seen.json").read_text())
    Path("seen.json").unlink()
    command = [sys.executable, "-m", "finestep.adapters.cli", "audit", "world.py"]
    subprocess.run(command, check=True, capture_output=True)
    assert json.loads(Path("seen.json").read_text()) == plain


@pytest.mark.parametrize(
    "saved", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}, {"encoding": "utf-16"}]
)
def test_rows_may_be_changed_and_deleted(finestep, saved):
    finestep("audit world.py")
    links = pd.read_csv("links.csv")
    links.assign(kind="mean", method="hold").head(1).to_csv("changed.csv", index=False, **saved)
    links.tail(2).to_csv("deleted.csv", index=False, **saved)
    for name in ("changed", "deleted"):
        Path("seen.json").unlink()
        assert finestep(f"run world.py --links {name}.csv").exit_code == 0
        assert heat_kwh() == 44


def test_a_failing_script_keeps_its_error_and_what_was_seen(finestep):
    done = finestep("audit world.py -- --fail")
    assert done.exit_code == 1
    assert "ZeroDivisionError: the meter broke" in done.stderr
    assert "runpy" not in done.stderr
    assert pd.read_csv("links.csv").energy_sent[0] == 8
    assert finestep("run world.py -- --fail").exit_code == 1


@pytest.mark.parametrize("command", ["audit", "run"])
def test_an_exit_status_is_passed_on(finestep, tmp_path, command):
    if command == "run":
        finestep("audit world.py")
    assert finestep(f"{command} world.py -- --exit").exit_code == 7
    assert (tmp_path / "links.csv").is_file()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Store-0", "Store-1", "matches no link"),
        (",sum,", ",kwh,", "line 2.*Unknown kind"),
        (",auto,", ",splin,", "Did you mean 'spline'"),
        (",3600,", ",1h,", "from_step must be a whole number"),
        ("from_step", "step", "lacks the columns from_step"),
    ],
)
def test_a_wrong_row_is_an_error_before_the_world_runs(finestep, old, new, message):
    finestep("audit world.py")
    Path("seen.json").unlink()
    Path("links.csv").write_text(Path("links.csv").read_text().replace(old, new))
    done = finestep("run world.py")
    assert done.exit_code == 2
    assert re.search(message, done.stderr)
    assert "Traceback" not in done.stderr
    assert not Path("seen.json").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("audit", "Name the script"),
        ("audit lost.py", "no script lost.py"),
        ("audit -m lost.world", "no module lost.world"),
        ("audit empty.py", "ran no mosaik world"),
        ("audit world.py -o world.py", "never overwritten"),
        ("run world.py", "links.csv cannot be read"),
    ],
)
def test_a_wrong_command_writes_nothing(finestep, words, message):
    Path("empty.py").touch()
    done = finestep(words)
    assert done.exit_code == 2
    assert message in done.stderr
    assert not Path("links.csv").exists()


@pytest.mark.skipif(not hasattr(mosaik, "AsyncWorld"), reason="since mosaik 3.4")
def test_an_async_world(finestep):
    wiring = """
import asyncio, mosaik
async def main():
    world = mosaik.AsyncWorld(config)
    meter = await (await world.start("Meter", step_size=3600)).Meter()
    world.connect(meter, await (await world.start("Store")).Store(), "=heat_kwh", "state")
    await world.run(until=10800)
    await world.shutdown()
asyncio.run(main())
"""
    head, tail = WORLD[: WORLD.index("for _ in")], WORLD[WORLD.index("with open") :]
    Path("world.py").write_text(head + wiring + tail)
    assert finestep("audit world.py").exit_code == finestep("run world.py").exit_code == 0
    assert heat_kwh() == pytest.approx(11)
