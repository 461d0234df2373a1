"""The `audit` table: three worlds of other projects, plain, audited and mended, all unedited."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers.core import Array

from ..extras import MissingExtraError
from ..setting import Setting
from . import inputs

_FINESTEP = ["-m", "finestep.adapters.cli"]
# MIDAS's store queues one dictionary that it goes on changing. Once the pipe to its writer is full,
# rows get later values, by the machine's load. These first rows always fit into the pipe.
_SAFE_MIDAS_ROWS = 12


@dataclass(frozen=True)
class World:
    write_inputs: Callable[[Path, int], None]
    module: str
    arguments: str


WORLDS = {
    "mosaik's demo": World(inputs.write_demo, f"{__name__}.worlds.demo", "{days}"),
    "mosaik-heatpump": World(inputs.write_heat_pump, f"{__name__}.worlds.heat_pump", "{days}"),
    "MIDAS": World(
        inputs.write_midas,
        "midas.api.midasctl",
        "-c runtime.yml run street --skip-configure --skip-download",
    ),
}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    for module in ("midas", "pypower"):
        import_module(module)  # its absence is answered with the extra to install
    if find_spec("mosaik_components.heatpump") is None:
        raise MissingExtraError(
            "The table audit needs mosaik-heatpump, whose pins clash with finestep's. Run "
            "pip install --no-deps mosaik-heatpump==1.1.0."
        )
    days, repeats = setting.pick((1, 1), (2, 3), (28, 3))
    rows = []
    for name, world in WORLDS.items():
        with TemporaryDirectory() as folder:
            rows.append({"world": name, "days": days} | measure(world, Path(folder), days, repeats))
    return {"audit": pd.DataFrame(rows)}


def measure(world: World, folder: Path, days: int, repeats: int) -> dict[str, Any]:
    """Times are the least CPU seconds of whole processes. Errors are the worst row's, in size."""
    world.write_inputs(folder, days)
    arguments = world.arguments.format(days=days).split()
    program = ["-m", world.module, "--", *arguments]
    commands = {
        "plain": ["-m", world.module, *arguments],
        "audited": [*_FINESTEP, "audit", *program],
        # An audit around the mended run shows what the destinations then get.
        "mended": [*_FINESTEP, "audit", "-o", "after.csv", *_FINESTEP, "--", "run", *program],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    results = {}
    for name in ["plain", "audited"] * repeats + ["mended"]:
        seconds[name].append(_cpu_seconds(commands[name], folder))
        results[name] = _take_results(folder)
    before, after = (pd.read_csv(folder / name) for name in ("links.csv", "after.csv"))
    return {
        "rows": len(before),
        "mended_rows": before.method.count(),
        "energy_error_percent": before.energy_error_percent.abs().max(),
        "mended_energy_error_percent": after.energy_error_percent.abs().max(),
        "audit_changes": _changed(results["plain"], results["audited"]),
        "mending_changes": _changed(results["plain"], results["mended"]),
        "same_keys": results["plain"].keys() == results["mended"].keys(),
        "seconds": min(seconds["plain"]),
        "audit_time_ratio": min(seconds["audited"]) / min(seconds["plain"]),
    }


def _cpu_seconds(arguments: Sequence[str], folder: Path) -> float:
    # MIDAS keeps files in the user's folders, and the order of mosaik's sets decides last bits.
    own = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder)) | {"PYTHONHASHSEED": "0"}
    before = os.times()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | own, capture_output=True
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stderr.decode(errors='replace')}")
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def _take_results(folder: Path) -> dict[str, Array]:
    """The numeric series in the world's own database, which is then removed."""
    import h5py

    (path,) = folder.glob("results.*")
    if path.suffix == ".csv":
        table = pd.read_csv(path, nrows=_SAFE_MIDAS_ROWS).select_dtypes("number")
        series = {name: column.to_numpy() for name, column in table.items()}
    else:
        with h5py.File(path) as file:
            series = {
                f"{entity}/{attr}": values[:]
                for entity, attrs in file["Series"].items()
                for attr, values in attrs.items()
            }
    path.unlink()
    return series


def _changed(plain: dict[str, Array], other: dict[str, Array]) -> int:
    """How many series differ."""
    return sum(not np.array_equal(plain[key], other.get(key, ()), equal_nan=True) for key in plain)
