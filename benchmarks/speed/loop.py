"""A step of the rural scenario, against the same step in stock parts."""

from collections.abc import Iterator

import numpy as np

from finestep.scenarios.case import rural_case
from finestep.scenarios.comparison import run_method

from ..setting import Setting
from .stock import StockController, StockGrid, stock_loop
from .timing import Row, least_seconds, row


def rows(setting: Setting) -> Iterator[Row]:
    """finestep's time covers the whole world: building it, upsampling, and two power flows."""
    case = rural_case(days=setting.pick(1, 7, 7))
    batteries = list(case.batteries.values())
    controller, grid = StockController(batteries), StockGrid()
    stored_kwh = np.array([battery.stored_kwh for battery in batteries])
    quarters = case.quarters[: setting.pick(8, 672, 672)]
    stock_loop(controller, grid, stored_kwh, quarters[:1], solver="OSQP")  # compiles it
    run_method(rural_case(days=1), "auto")
    ours, stock = least_seconds(
        lambda: run_method(case, "auto"),
        lambda: stock_loop(controller, grid, stored_kwh, quarters, solver="OSQP"),
        repeats=setting.pick(1, 2, 5),
    )
    yield row(
        "1,000 steps of the scenario, auto",
        1e3 * ours / len(case.quarters),
        "cvxpy and runpp",
        1e3 * stock / len(quarters),
    )
