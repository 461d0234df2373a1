"""What works without the extras, and what the rest says. `.ci/versions` runs this."""

import subprocess
import sys
from importlib.util import find_spec

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(
    any(map(find_spec, ("torch", "dask"))), reason="for an environment without torch and Dask"
)


@pytest.fixture
def python(tmp_path):
    index = pd.date_range("2025-01-01", periods=4 * 96, freq="15min", name="time")
    pd.DataFrame({"load_kw": 2.0 + index.hour % 5}, index).to_csv(tmp_path / "quarters.csv")

    def run(words):
        command = [sys.executable, "-m", *words.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr
        return done

    return run


def test_score_ranks_the_methods_that_are_there(python):
    done = python("finestep.adapters.cli score quarters.csv --from 1h")
    assert done.returncode == 0
    assert "auto" in done.stdout


@pytest.mark.parametrize(
    ("words", "extra"),
    [
        ("finestep.adapters.cli upsample quarters.csv --to 5min --method gat -o out.csv", "torch"),
        ("finestep.adapters.cli score quarters.csv --from 1h --methods unet", "torch"),
        ("finestep.scenarios.rural_mpc --methods gat", "torch"),
        ("finestep.benchmarks gat4 --size quick", "torch"),
        ("finestep.benchmarks mpc --size quick", "dask"),
    ],
)
def test_what_needs_an_extra_names_it(python, words, extra):
    done = python(words)
    assert done.returncode == 2
    assert f'pip install ".[{extra}]"' in done.stderr


def test_the_scenario_names_the_rows_that_it_left_out(python, tmp_path):
    done = python("finestep.scenarios.rural_mpc --days 1")
    assert done.returncode == 0
    assert "Left out, as PyTorch is not installed: gat" in done.stdout
    assert (tmp_path / "results" / "report.html").stat().st_size
