"""The `mpc_speed` table: the study beside stock parts, on more workers, and with more batteries."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from finestep.adapters.grid.reading import read_feeder
from finestep.resamplers.core import track
from finestep.scenarios.case import RURAL, Case, rural_case
from finestep.scenarios.comparison import run_method
from finestep.scenarios.controllers import default_fleet
from finestep.scenarios.runs import Run
from finestep.scenarios.upsampling import upsampled_profiles
from finestep.scenarios.world import simulate

from ..setting import Setting, StudyOptions
from ..speed.stock import StockController, StockGrid, stock_loop
from ..speed.timing import Row, least_seconds, row, run_process
from . import cluster, tasks
from .study import Study

_MEDIUM_VOLTAGE = "1-MV-rural--2-sw"
_SPREADS = {"of four kinds": 0.0, "within 1 % of those": 0.01, "within 50 % of those": 0.5}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    study = Study.of(replace(setting, data=None))
    parts = (_year, _batteries, _workers, _quick)
    with threadpool_limits(1):
        rows = [
            each for part in track(parts, "Timing", len(parts)) for each in part(setting, study)
        ]
    return {"mpc_speed": pd.DataFrame(rows).dropna(axis=1, how="all").drop(columns="size")}


def _year(setting: Setting, study: Study) -> Iterator[Row]:
    """finestep's time has the upsampling and two power flows a step, and the stock loop's one."""
    case, run, spans = study.cases["simbench"], Run("simbench", "auto"), study.spans(False)
    batteries, day = list(case.batteries.values()), rural_case().quarters[: setting.pick(8, 96, 96)]
    stored_kwh = np.array([battery.stored_kwh for battery in batteries])
    stock = partial(stock_loop, StockController(batteries), StockGrid(), stored_kwh, solver="OSQP")
    stock(day[:1])  # compiles it
    week = rural_case(days=setting.pick(1, 7, 7))
    ours, world, theirs = least_seconds(
        lambda: tasks.simulate_run(
            case, run, spans, study.choices, upsampled_profiles(case, run, "auto", {})
        ),
        lambda: run_method(week, "auto"),
        lambda: stock(day),
        repeats=3,
    )
    steps = sum(len(span.simulated) for span in spans)
    yield row(f"{steps // 96} days of auto", ours, "cvxpy and runpp", theirs * steps / len(day))
    name = f"{len(week.quarters) // 96} days of auto in a mosaik world"
    yield row(name, world, "cvxpy and runpp", theirs * len(week.quarters) / len(day))


def _batteries(setting: Setting, study: Study) -> Iterator[Row]:
    """Batteries that differ take the solver more iterations, so like is compared with like."""
    case = rural_case(days=setting.pick(1, 7, 56))
    for kind, spread in _SPREADS.items():
        cases = [_copied(case, copies, spread) for copies in (1, 10)]
        few, many = least_seconds(
            *(partial(simulate, each, None) for each in cases), repeats=setting.pick(1, 3, 3)
        )
        pools = [len(default_fleet(each).pools) for each in cases]
        name = f"{len(case.quarters)} steps with 40 batteries {kind}, pooled into {pools[1]}"
        yield row(name, many, f"4, pooled into {pools[0]}", few)


def _copied(case: Case, copies: int, spread: float) -> Case:
    """Smaller copies of the batteries, whose capacity and power each vary by `spread`."""
    rng, storage = np.random.default_rng(0), pd.concat([case.feeder.storage] * copies)
    storage["bus"] = rng.choice(case.feeder.elements.bus.unique(), len(storage))
    factors = rng.uniform(1 - spread, 1 + spread, (len(storage), 2))
    storage[["capacity_kwh", "power_kw"]] *= factors / copies
    return replace(case, feeder=replace(case.feeder, storage=storage.reset_index(drop=True)))


def _workers(setting: Setting, study: Study) -> Iterator[Row]:
    """With starting the cluster, and storing the runs."""
    methods = ("truth", "hold", "linear", "spline", "gp", "auto")[: setting.pick(2, 6, 6)]

    def on(workers: int) -> None:
        with TemporaryDirectory() as folder:
            paths = {Run("simbench", method): Path(folder, method) for method in methods}
            if errors := cluster.execute(study, paths, StudyOptions(workers=workers)):
                raise RuntimeError(errors)

    two, one = least_seconds(partial(on, 2), partial(on, 1), repeats=1)
    yield row(f"{len(methods)} runs on two workers", two, "one worker", one)


def _quick(setting: Setting, study: Study) -> Iterator[Row]:
    def seconds(grid: str) -> float:
        read_feeder(grid)  # which is cached, so that it counts for neither
        with TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "finestep.benchmarks", "mpc", "--size", "quick"]
            command += ["--grid", grid, "--out", folder, "--data", str(setting.data or folder)]
            return run_process(command)[0].seconds

    yield row(
        f"the quick size on {_MEDIUM_VOLTAGE}", seconds(_MEDIUM_VOLTAGE), RURAL, seconds(RURAL)
    )
