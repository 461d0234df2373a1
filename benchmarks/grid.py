"""The `grid` tables: `finestep grid --from 1h` against simbench's true quarters, and its cost."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandapower
import pandas as pd
import psutil
import simbench

from finestep.adapters.grid.reading import read_net
from finestep.adapters.grid_study.grid import Grid, read_grid
from finestep.adapters.grid_study.options import Options
from finestep.adapters.grid_study.result import Result, scores_of
from finestep.adapters.grid_study.sampler import Sampler
from finestep.adapters.grid_study.steps import coarse_and_truth
from finestep.adapters.grid_study.study import solve_years
from finestep.adapters.grid_study.wording import PROBABLE
from finestep.resamplers import upsample
from finestep.resamplers.core import Array

from .parallel import Row
from .setting import Setting
from .speed.timing import run_process

# All in simbench's furthest future, which has the most heat pumps and chargers.
DESIGN = ["1-LV-semiurb5--2-sw", "1-MV-rural--2-sw"]
SCORED = [
    *(f"1-LV-{name}--2-sw" for name in ("rural1", "rural2", "rural3", "semiurb4", "urban6")),
    *(f"1-MV-{name}--2-sw" for name in ("semiurb", "urban", "comm")),
]
TIMED = "1-LV-rural3--2-sw"  # 129 buses
_QUARTER = pd.Timedelta("15min")
_COUNTS = ["lines", "newly_broken", "flagged", "rightly_flagged"]


class PlainSampler(Sampler):
    """`realistic` as it is, for each profile but those of storage."""

    def draw(self, seed: int, number: int) -> Array:
        fine = np.repeat(self.coarse, self.factor, axis=1)
        drawn = upsample(self.drawn, self.step, method=self.model, seed=seed + (number << 32))
        fine[list(drawn)] = drawn.to_numpy().T
        return fine


def _plain(powers: pd.DataFrame, coarse: pd.DataFrame) -> Sampler:
    drawn = coarse.columns.isin(powers.profile[powers.kind != "storage"])
    numbered = coarse.set_axis(range(coarse.shape[1]), axis=1)
    return replace(PlainSampler.of(powers, coarse, _QUARTER), drawn=numbered.loc[:, drawn])


SAMPLERS: dict[str, Callable[[pd.DataFrame, pd.DataFrame], Sampler]] = {
    "finestep grid": lambda powers, coarse: Sampler.of(powers, coarse, _QUARTER),
    "without ratings": lambda powers, coarse: Sampler.of(
        powers.assign(relative=False, rating_kw=np.nan), coarse, _QUARTER
    ),
    "plain realistic": _plain,
}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    options = Options(coarse="1h", draws=setting.pick(2, 20, 20))
    rows = []
    for code in setting.pick(SCORED[:1], DESIGN + SCORED, DESIGN + SCORED):
        grid = read_grid(code, None, options, print)
        grid = replace(grid, profiles=grid.profiles[: setting.pick(14 * 96, None, None)])
        labels = {"grid": code, "role": "design" if code in DESIGN else "scored"}
        rows += [labels | row for row in scores(grid, options)]
    by_grid = _with_ratio(pd.DataFrame(rows))
    figures = by_grid.drop(columns="grid").groupby(["role", "draws"], sort=False)
    overall = figures.mean().assign(**figures[_COUNTS].sum()).reset_index()
    tables = {"grid": _with_ratio(overall).round(3), "grid_by_grid": by_grid.round(3)}
    if setting.size != "quick":
        tables["grid_cost"] = pd.DataFrame(costs()).round(1)
    return tables


def scores(grid: Grid, options: Options) -> Iterator[Row]:
    """A row for each of `SAMPLERS`."""
    coarse, truth = coarse_and_truth(grid.profiles, options, print)
    for name, sampler in SAMPLERS.items():
        result = solve_years(grid, sampler(grid.powers, coarse), coarse, truth, options)
        yield {"draws": name} | _figures(result)


def _figures(result: Result) -> Row:
    loaded = result.extremes.query("truth > 0")
    lines = loaded.query("element == 'line'")
    others = {"trafo": "element == 'trafo'", "vm_min": "figure == 'vm_min_pu'"}
    kept = result.violations.query("hourly == 0")
    broken, flagged = kept.truth > 0, kept.probability >= PROBABLE
    return {
        "lines": len(lines),
        "error_ratio": np.nan,
        **scores_of(lines),
        "bias_percent": 100 * (lines["median"] / lines.truth - 1).mean(),
        **{
            f"{group}_{name}": value
            for group, query in others.items()
            for name, value in scores_of(loaded.query(query)).items()
        },
        "newly_broken": broken.sum(),
        "flagged": flagged.sum(),
        "rightly_flagged": (broken & flagged).sum(),
    }


def _with_ratio(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(error_ratio=table.median_error_percent / table.hourly_error_percent)


def costs() -> Iterator[Row]:
    """The whole command in a process of its own, against `runpp`, both in processor time."""
    net = read_net(TIMED)
    quarters = len(net.profiles["load"])
    with TemporaryDirectory() as folder:
        own = Path(folder, "hours.parquet")
        _own_profiles(net).to_parquet(own)
        cases = {
            "simbench's profiles": (20, ["--from", "1h"]),
            "simbench's profiles, more draws": (60, ["--from", "1h"]),
            "a profile for each P and Q": (20, ["--profiles", str(own)]),
        }
        for case, (draws, flags) in cases.items():
            command = [sys.executable, "-m", "finestep.adapters.cli", "grid", TIMED, *flags]
            runpp_s, before_s = _runpp_s(net), _children_s()
            cost, _ = run_process([*command, "--draws", str(draws), "-o", folder])
            cpu_s, runpp_s = _children_s() - before_s, min(runpp_s, _runpp_s(net))
            flows = quarters // 4 + quarters * (draws + ("--from" in flags))
            yield {
                "case": case,
                "draws": draws,
                "power_flows": flows,
                "cpu_s": cpu_s,
                "us_per_flow": 1e6 * cpu_s / flows,
                "runpp_us": 1e6 * runpp_s,
                "times_faster": runpp_s * flows / cpu_s,
                "memory_mb": cost.memory_mb,
            }


def _own_profiles(net: Any) -> pd.DataFrame:
    """Hourly MW and Mvar for each element. Each is moved by some days, so that none is a copy."""
    columns = {}
    for (element, variable), table in simbench.get_absolute_values(net, True).items():
        for index, quarters_mw in table.items():
            hours_mw = quarters_mw.to_numpy().reshape(-1, 4).mean(1)
            columns[f"{element} {index} {variable}"] = np.roll(hours_mw, 24 * index)
    hours = pd.DataFrame(columns)
    return hours.set_axis(pd.date_range("2016", periods=len(hours), freq="h", name="time"))


def _runpp_s(net: Any, repeats: int = 30) -> float:
    pandapower.runpp(net, numba=False)
    started = time.process_time()
    for _ in range(repeats):
        pandapower.runpp(net, numba=False)
    return (time.process_time() - started) / repeats


def _children_s() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system
