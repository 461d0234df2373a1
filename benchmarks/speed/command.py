"""The `finestep` command as a whole process, beside the pandas script that it replaces."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.adapters.output.series import write_series

from ..setting import Setting
from .timing import Row, compare_processes

COMMAND = [sys.executable, "-m", "finestep.adapters.cli"]
SCRIPT = """import sys, pandas as pd
data = pd.read_csv(sys.argv[1], index_col=0, parse_dates=True)
data.resample("15min").interpolate().to_csv(sys.argv[2])"""
YEAR_H = 8760


def rows(setting: Setting) -> Iterator[Row]:
    """A row for each case: the least time and memory of several runs, in turn with its peer's."""
    with tempfile.TemporaryDirectory() as folder:
        out = f"{folder}/out.csv"

        def ours(file: str, method: str) -> list[str]:
            return [*COMMAND, "upsample", file, "--to", "15min", "--method", method, "-o", out]

        def script(file: str) -> list[str]:
            return [sys.executable, "-c", SCRIPT, file, out]

        width, years = setting.pick((20, 1), (200, 10), (200, 10))
        one, wide, long, longer = (
            _hourly_file(Path(folder), *shape)
            for shape in ((1, 1), (1, width), (years, 4), (10 * years, 4))
        )
        cases = [
            ("--help", [*COMMAND, "--help"], "python -c pass", [sys.executable, "-c", "pass"]),
            ("a year of one column, auto", ours(one, "auto"), "pandas script", script(one)),
            (
                f"a year of {width} columns, spline",
                ours(wide, "spline"),
                "pandas script",
                script(wide),
            ),
            (
                f"{10 * years} years of 4 columns",
                ours(longer, "spline"),
                "a tenth",
                ours(long, "spline"),
            ),
        ]
        for case in cases:
            yield compare_processes(*case, repeats=setting.pick(1, 3, 7))


def _hourly_file(folder: Path, years: int, columns: int) -> str:
    """Loads with a daily shape and noise, to three decimals as a meter gives them."""
    index = pd.date_range("2000-01-01", periods=years * YEAR_H, freq="h")
    daily = 2 + np.sin(index.hour.to_numpy() * np.pi / 12)[:, None]
    loads = daily * np.random.default_rng(0).lognormal(0, 0.3, (len(index), columns))
    path = folder / f"{years}_{columns}.csv"
    write_series(pd.DataFrame(loads.round(3), index).add_prefix("load_").add_suffix("_kw"), path)
    return str(path)
