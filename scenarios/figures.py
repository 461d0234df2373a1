"""The figures of a run, against the run on the true profiles.

They come from totals by day, so that any set of days, or a resample of weeks, has its figures.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from finestep.adapters.grid.sensitivity import LOADING_PERCENT, VOLTAGE_PU

from .case import Case
from .observation import STEP_H
from .regret import OBJECTIVES, bill_eur, stored_change_kwh

Runs = Mapping[str, pd.DataFrame]
COPIES = ("real", "study")
_VIOLATIONS = [f"{copy}_{what}_violation_h" for what in ("voltage", "loading") for copy in COPIES]


def residual_kw(run: pd.DataFrame, copy: str) -> pd.Series:
    return run[f"{copy}_load_kw"] - run[f"{copy}_pv_kw"]


def battery_kw(run: pd.DataFrame) -> pd.DataFrame:
    return run.filter(regex=r"^battery_")


def grid_kw(run: pd.DataFrame, copy: str = "real") -> pd.Series:
    """What the feeder draws, without the lines' losses."""
    return residual_kw(run, copy) + battery_kw(run).to_numpy().sum(1)


def by_day(
    run: pd.DataFrame, truth: pd.DataFrame, case: Case, objective: str = "flat"
) -> pd.DataFrame:
    """Under "total" what adds up over days, and under "top" what is highest in each.

    `objective` names the controller's own, on which its regret is measured.
    """
    real_kw, power_kw = grid_kw(run), battery_kw(run).to_numpy()
    error_kw = power_kw - battery_kw(truth).to_numpy()
    usable_kwh = sum(battery.top_kwh - battery.min_kwh for battery in case.batteries.values())
    # Errors within an hour cancel, so this is the forecast's error and not the upsampling's.
    forecast_error_kw = run.expected_kw - residual_kw(run, "real")
    hours = run.index.asi8 // pd.Timedelta("1h").value
    steps = {
        "steps": 1,
        "residual_square": (residual_kw(run, "study") - residual_kw(run, "real")) ** 2,
        "battery_square": (error_kw**2).mean(1),
        "battery_absolute": np.abs(error_kw).mean(1),
        "grid_square": real_kw**2,
        "forecast_square": forecast_error_kw.groupby(hours).transform("mean") ** 2,
        "battery_cycles": np.abs(stored_change_kwh(case, power_kw)).sum(1) / 2 / usable_kwh,
        "cost_eur": bill_eur(case, residual_kw(run, "real"), power_kw),
        **_regret(run, truth, case, objective),
        "export": (-real_kw).clip(0),
        "pv": run.real_pv_kw,
    }
    tops = {"peak_export_kw": -real_kw, "study_peak_export_kw": -grid_kw(run, "study")}
    peaks = {"grid_kw": real_kw.abs()}
    for copy in COPIES:
        own = run.filter(regex=f"^{copy}_").rename(columns=lambda name: name.partition("_")[2])
        outside = (own.vm_min_pu < VOLTAGE_PU[0]) | (own.vm_max_pu > VOLTAGE_PU[1])
        overloaded = np.maximum(own.transformer_percent, own.line_percent) > LOADING_PERCENT
        steps[f"{copy}_energy"] = own.load_kw + own.pv_kw
        steps[f"{copy}_voltage_violation_h"] = STEP_H * outside
        steps[f"{copy}_loading_violation_h"] = STEP_H * overloaded
        tops |= {f"{copy}_{name}": own[name] for name in ("transformer_percent", "vm_max_pu")}
        peaks |= {f"{copy}_{n}": own[n] for n in ("load_kw", "pv_kw", "transformer_percent")}

    day = run.index.tz_localize(None).normalize()
    totals = pd.DataFrame(steps).groupby(day).sum(min_count=1).assign(days=1)
    totals = totals.join(pd.DataFrame(peaks).groupby(day).max().add_prefix("peak_"))
    return pd.concat({"total": totals, "top": pd.DataFrame(tops).groupby(day).max()}, axis=1)


def _regret(run: pd.DataFrame, truth: pd.DataFrame, case: Case, name: str) -> dict[str, pd.Series]:
    """By step: the rise of the objective over that of `truth`, and what that is a share of."""
    objective, real_kw = OBJECTIVES[name], residual_kw(run, "real")
    power_kw, best_kw = battery_kw(run).to_numpy(), battery_kw(truth).to_numpy()
    best = objective.cost(case, real_kw, best_kw)
    base = best
    if objective.over_saving:
        base = objective.cost(case, real_kw, np.zeros_like(best_kw)) - best
    return {"regret": objective.cost(case, real_kw, power_kw) - best, "regret_base": base}


def of_totals(total: Any) -> dict[str, Any]:
    """The figures from the totals of some days. Each total may be an array, for many such sets."""

    def peak_error(name: str) -> Any:
        return (total[f"peak_study_{name}"] - total[f"peak_real_{name}"]) / total["days"]

    with np.errstate(divide="ignore", invalid="ignore"):  # a grid may have no generation
        return {
            "residual_rmse_kw": np.sqrt(total["residual_square"] / total["steps"]),
            "energy_error_percent": 100 * (total["study_energy"] / total["real_energy"] - 1),
            "battery_rmse_kw": np.sqrt(total["battery_square"] / total["steps"]),
            "battery_mae_kw": total["battery_absolute"] / total["steps"],
            "regret_percent": 100 * total["regret"] / total["regret_base"],
            "forecast_rmse_kw": np.sqrt(total["forecast_square"] / total["steps"]),
            "grid_rms_kw": np.sqrt(total["grid_square"] / total["steps"]),
            "daily_peak_kw": total["peak_grid_kw"] / total["days"],
            "daily_peak_error_kw": abs(peak_error("load_kw")) + abs(peak_error("pv_kw")),
            "transformer_peak_error_points": peak_error("transformer_percent"),
            **{
                f"{copy}_daily_transformer_percent": total[f"peak_{copy}_transformer_percent"]
                / total["days"]
                for copy in COPIES
            },
            "self_consumption_percent": 100 * (1 - total["export"] / total["pv"]),
            **{n: total[n] for n in ("cost_eur", "battery_cycles", *_VIOLATIONS)},
        }
