"""The figures of a run, against the run on the true profiles.

They come from totals by day, so that any set of days, or a resample of weeks, has its figures.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from finestep.adapters.grid.sensitivity import LOADING_PERCENT, VOLTAGE_PU
from finestep.mpc.battery import energy_change_kwh

from .case import Case
from .observation import STEP_H, week_numbers
from .tariff import PEAK_EUR_KW, STORED_EUR_KWH, price_eur_kwh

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


def summarise(runs: Runs) -> pd.DataFrame:
    """A row for each method. `runs` must hold "truth"."""
    days = {name: by_day(run, runs["truth"]) for name, run in runs.items()}
    return pd.DataFrame(
        {"method": name} | of_totals(each["total"].sum()) | each["top"].max().to_dict()
        for name, each in days.items()
    )


def by_day(run: pd.DataFrame, truth: pd.DataFrame, case: Case | None = None) -> pd.DataFrame:
    """Under "total" what adds up over days, and under "top" what is highest in each.

    With the `case`, there are the cycles and the bill too.
    """
    real_kw, error_kw = grid_kw(run), battery_kw(run).to_numpy() - battery_kw(truth).to_numpy()
    steps = {
        "steps": 1,
        "residual_square": (residual_kw(run, "study") - residual_kw(run, "real")) ** 2,
        "battery_square": (error_kw**2).mean(1),
        "battery_absolute": np.abs(error_kw).mean(1),
        "grid_square": real_kw**2,
        "truth_square": grid_kw(truth) ** 2,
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
    if case is not None:
        steps |= _wear_and_bill(run, case)

    day = run.index.tz_localize(None).normalize()
    totals = pd.DataFrame(steps).groupby(day).sum(min_count=1).assign(days=1)
    totals = totals.join(pd.DataFrame(peaks).groupby(day).max().add_prefix("peak_"))
    return pd.concat({"total": totals, "top": pd.DataFrame(tops).groupby(day).max()}, axis=1)


def _wear_and_bill(run: pd.DataFrame, case: Case) -> dict[str, Any]:
    batteries, real_kw = case.batteries.values(), grid_kw(run)
    efficiency = np.array([battery.efficiency for battery in batteries])
    change_kwh = energy_change_kwh(battery_kw(run).to_numpy(), efficiency, STEP_H)
    usable_kwh = sum(battery.top_kwh - battery.min_kwh for battery in batteries)
    day_ahead = np.nan if case.price_eur_kwh is None else case.price_eur_kwh[run.index]
    # Each step pays for what it adds to its week's peak.
    weeks = week_numbers(run.index)
    peak_kw = real_kw.clip(0).groupby(weeks).cummax()
    cost_eur = PEAK_EUR_KW * peak_kw.groupby(weeks).diff().fillna(peak_kw)
    cost_eur += STEP_H * real_kw * price_eur_kwh(real_kw, day_ahead)
    cost_eur += np.where(np.isnan(day_ahead), np.nan, 0)  # without prices there is no bill
    return {
        "battery_cycles": np.abs(change_kwh).sum(1) / 2 / usable_kwh,
        "cost_eur": cost_eur - STORED_EUR_KWH * change_kwh.sum(1),
    }


def of_totals(total: Any) -> dict[str, Any]:
    """The figures from the totals of some days; from a table of them, a column for each."""

    def peak_error(name: str) -> Any:
        return (total[f"peak_study_{name}"] - total[f"peak_real_{name}"]) / total["days"]

    with np.errstate(divide="ignore", invalid="ignore"):  # a grid may have no generation
        return {
            "residual_rmse_kw": np.sqrt(total["residual_square"] / total["steps"]),
            "energy_error_percent": 100 * (total["study_energy"] / total["real_energy"] - 1),
            "battery_rmse_kw": np.sqrt(total["battery_square"] / total["steps"]),
            "battery_mae_kw": total["battery_absolute"] / total["steps"],
            "regret_percent": 100 * (total["grid_square"] / total["truth_square"] - 1),
            "grid_rms_kw": np.sqrt(total["grid_square"] / total["steps"]),
            "daily_peak_kw": total["peak_grid_kw"] / total["days"],
            "daily_peak_error_kw": abs(peak_error("load_kw")) + abs(peak_error("pv_kw")),
            "transformer_peak_error_points": peak_error("transformer_percent"),
            "self_consumption_percent": 100 * (1 - total["export"] / total["pv"]),
            **{n: total[n] for n in ("cost_eur", "battery_cycles", *_VIOLATIONS) if n in total},
        }
