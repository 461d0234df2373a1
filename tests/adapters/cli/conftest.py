import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from finestep.adapters.cli.app import app


@pytest.fixture
def finestep(tmp_path, monkeypatch):
    """Run a command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(app, shlex.split(line), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def save(tmp_path):
    """Write columns as a CSV file, and return them."""

    def save(name="in.csv", step="1h", start="2024-01-01", tz=None, **columns):
        frame = pd.DataFrame(columns, dtype=float)
        frame.index = pd.date_range(start, periods=len(frame), freq=step, tz=tz, name="time")
        frame.to_csv(tmp_path / name)
        return frame

    return save


@pytest.fixture
def load(tmp_path):
    def load(name="out.csv"):
        options = {"index_col": "time", "parse_dates": True, "float_precision": "round_trip"}
        return pd.read_csv(tmp_path / name, **options)

    return load


@pytest.fixture
def wave():
    """Four days of quarters: a daily swing with some noise."""
    quarters = np.arange(4 * 96)
    return 3 + 2 * np.sin(quarters * np.pi / 48) + np.random.default_rng(0).normal(0, 0.02, 384)
