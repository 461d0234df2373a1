"""The `finestep` command as a whole process, beside the pandas script that it replaces."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.adapters.output.series import write_series
from finestep.adapters.output.tables import print_table
from finestep.resamplers.progress import track

COMMAND = [sys.executable, "-m", "finestep.adapters.cli"]
SCRIPT = """import sys, pandas as pd
data = pd.read_csv(sys.argv[1], index_col=0, parse_dates=True)
data.resample("15min").interpolate().to_csv(sys.argv[2])"""
YEAR_H = 8760


def command_speed(repeats: int = 5) -> pd.DataFrame:
    """A row for each case: the least time and memory of `repeats` runs, in turn with its peer's."""
    with tempfile.TemporaryDirectory() as folder:
        out = f"{folder}/out.csv"

        def ours(file: str, method: str) -> list[str]:
            return [*COMMAND, "upsample", file, "--to", "15min", "--method", method, "-o", out]

        def script(file: str) -> list[str]:
            return [sys.executable, "-c", SCRIPT, file, out]

        one, wide, long, longer = (
            _hourly_file(Path(folder), *shape) for shape in ((1, 1), (1, 200), (10, 4), (100, 4))
        )
        cases = [
            ("--help", [*COMMAND, "--help"], "python -c pass", [sys.executable, "-c", "pass"]),
            ("a year of one column, auto", ours(one, "auto"), "pandas script", script(one)),
            ("a year of 200 columns, spline", ours(wide, "spline"), "pandas script", script(wide)),
            ("100 years of 4 columns", ours(longer, "spline"), "10 years", ours(long, "spline")),
        ]
        rows = []
        for case, command, peer, other in track(cases, "Timing the command", len(cases)):
            runs = [[_measure(command), _measure(other)] for _ in range(repeats)]
            (seconds, mb), (peer_seconds, peer_mb) = np.min(runs, axis=0)
            rows.append(
                {"case": case, "seconds": seconds, "memory_mb": mb, "against": peer}
                | {"against_seconds": peer_seconds, "against_memory_mb": peer_mb}
                | {"time_ratio": seconds / peer_seconds, "memory_ratio": mb / peer_mb}
            )
    return pd.DataFrame(rows)


def _hourly_file(folder: Path, years: int, columns: int) -> str:
    """Loads with a daily shape and noise, to three decimals as a meter gives them."""
    index = pd.date_range("2000-01-01", periods=years * YEAR_H, freq="h")
    daily = 2 + np.sin(index.hour.to_numpy() * np.pi / 12)[:, None]
    loads = daily * np.random.default_rng(0).lognormal(0, 0.3, (len(index), columns))
    path = folder / f"{years}_{columns}.csv"
    write_series(pd.DataFrame(loads.round(3), index).add_prefix("load_").add_suffix("_kw"), path)
    return str(path)


def _measure(command: Sequence[str]) -> tuple[float, float]:
    """The seconds and the peak megabytes of one process."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


# A process's peak memory starts at that of its parent, so a small parent starts it.
_LAUNCHER = """import resource, subprocess, sys, time
began = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


if __name__ == "__main__":
    print_table(command_speed(), "The command, as a whole process")
