"""Made-up input files for the worlds, in the layouts that their simulators read."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from .worlds.demo import START

HOUSES = 37  # as in mosaik's demo


def _clock(days: int, step: str) -> tuple[pd.DatetimeIndex, np.ndarray]:
    """Stamps for a day more than `days`, and their hours of the day."""
    index = pd.date_range(
        START, periods=(days + 1) * pd.Timedelta("1D") // pd.Timedelta(step), freq=step
    )
    return index.rename("Date"), np.asarray(index.hour + index.minute / 60)


def _cloudy_pv(hours: np.ndarray) -> np.ndarray:
    """As a share of the peak."""
    clouds = np.random.default_rng(0).random(len(hours) // 4).repeat(4) < 0.4
    return np.sin(np.pi * (hours - 5) / 15).clip(0) * (hours > 5) * np.where(clouds, 0.3, 1)


def _loads(hours: np.ndarray, count: int) -> np.ndarray:
    """(stamps, count), around 1."""
    daily = 1 + 0.6 * np.sin(np.pi * (hours - 13) / 12)
    return daily[:, None] * np.random.default_rng(1).lognormal(0, 0.4, (len(hours), count))


def _write_for_mosaik_csv(table: pd.DataFrame, model: str, path: Path) -> None:
    path.write_text(f"{model}\n{table.to_csv()}", encoding="utf-8")


def write_demo(folder: Path, days: int) -> None:
    nodes = [f"node_{number}" for number in range(HOUSES)]
    upstream = [nodes[number - 1] if number % 10 > 0 else nodes[0] for number in range(1, HOUSES)]
    grid = {
        "bus": [["supply", "REF", 20], *([node, "PQ", 0.23] for node in nodes)],
        "trafo": [["transformer", "supply", nodes[0], "TRAFO_400", True, 0]],
        "branch": [
            [f"branch_{node}", before, node, "NAYY_150", 0.02, True]
            for before, node in zip(upstream, nodes[1:], strict=True)
        ],
    }
    (folder / "grid.json").write_text(json.dumps(grid), encoding="utf-8")

    index, hours = _clock(days, "1min")
    pv_w = pd.DataFrame({"P": -1e4 * _cloudy_pv(hours)}, index)
    _write_for_mosaik_csv(pv_w, "PV", folder / "pv.csv")

    index, hours = _clock(days, "15min")
    meta = {"start_date": START, "resolution": 15, "unit": "W", "num_profiles": HOUSES}
    lines = ["# meta", json.dumps(meta), "# id_list", json.dumps({"street": nodes}), "# attrs"]
    lines += ["num_hh" + ",1" * HOUSES, "num_residents" + ",2" * HOUSES, "# profiles"]
    lines += [pd.DataFrame(400 * _loads(hours, HOUSES), index).to_csv(header=False)]
    (folder / "houses.txt").write_text("\n".join(lines), encoding="utf-8")


def write_heat_pump(folder: Path, days: int) -> None:
    index, hours = _clock(days, "15min")
    heating, water = _loads(hours, 2).T
    columns = {
        "T_amb": 3 + 4 * np.sin(np.pi * (hours - 9) / 12),
        "SH Demand [kW]": 5 * heating,
        "dhw_in_T": 10.0,
        "DHW Demand [L]": 0.3 * water,
    }
    index += pd.Timestamp("2020-01-01") - index[0]
    _write_for_mosaik_csv(pd.DataFrame(columns, index), "Demand", folder / "demand.csv")


def write_midas(folder: Path, days: int) -> None:
    """A scenario of hourly loads and PV by the minute on a grid of quarters."""
    _, hours = _clock(days, "1h")
    pd.DataFrame(0.01 * _loads(hours, 2), columns=["a", "b"]).to_csv(
        folder / "loads.csv", index=False
    )
    _, hours = _clock(days, "1min")
    pd.DataFrame({"pv": 0.01 * _cloudy_pv(hours)}).to_csv(folder / "pv.csv", index=False)

    def series(name: str, step: int, mapping: dict[int, str]) -> dict[str, object]:
        return {
            "grid_name": "street",
            "filename": f"{name}.csv",
            "step_size": step,
            "data_step_size": step,
            "is_load": name == "loads",
            "is_sgen": name == "pv",
            "active_mapping": {bus: [[column, 1.0]] for bus, column in mapping.items()},
        }

    scenario = {
        "modules": ["store", "powergrid", "powerseries"],
        "start_date": "2014-01-01 00:00:00+0000",
        "end": days * 86400,
        "step_size": 900,
        "no_rng": True,
        "silent": True,
        "store_params": {"filename": "results.csv"},
        "powergrid_params": {"street": {"gridfile": "simple_four_bus_system"}},
        "powerseries_params": {
            "loads": series("loads", 3600, {2: "a", 3: "b"}),
            "pv": series("pv", 60, {2: "pv"}),
        },
    }
    paths = dict.fromkeys(("data_path", "output_path", "scenario_path"), str(folder))
    # As YAML, which is near enough to Python's notation. JSON would make text of the buses.
    (folder / "street.yml").write_text(repr({"street": scenario}), encoding="utf-8")
    (folder / "runtime.yml").write_text(json.dumps({"paths": paths}), encoding="utf-8")
