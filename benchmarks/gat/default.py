"""The default `gat` under our own protocol: what training gains, which parts help, how fast."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

from finestep.resamplers import fit
from finestep.resamplers.core import rmse
from finestep.resamplers.upsamplers.gat import Gat
from finestep.scenarios.case import rural_case
from finestep.scenarios.world import hourly_profiles

from ..accuracy.series import HOURLY, SMALL_FAMILIES, ScoredSeries, scored_series
from ..parallel import Row, rows_of
from ..setting import Setting
from .protocol import over_seeds

# Defaults are chosen on these, which are no test data: file, column and fine step.
CHOOSING = {
    "house": ("load_refit20_1min", 0, "15min"),
    "irradiance": ("irradiance_dtulyngby_1min", 0, "15min"),
    "PV": ("pv_mpvbench_15min", 0, "15min"),
    "substation": ("load_dutchsubstations_15min", 0, "15min"),
    "city": ("load_tetouan_10min", 1, "10min"),
    "wind": ("wind_lahauteborneplant_10min", 0, "10min"),
}
PARTS: dict[str, dict[str, Any]] = {
    "untrained": {"steps": 0},
    "default": {},
    "phase 1 only": {"phases": 1},
    "no feature matching": {"feature_matching": False},
    "learned loss weights": {"learned_weights": True},
    **{f"attention {name}": {"attention": name} for name in ("SELF", "CONV", "S+C")},
    "the paper's losses": {"recipe": "paper", "steps": 100, "learning_rate": 1e-3},
}


def against_untrained(setting: Setting) -> dict[str, pd.DataFrame]:
    trials = scored_series(setting, SMALL_FAMILIES, HOURLY)
    cases = [(labels["family"], trial, "untrained", 0) for labels, trial in trials]
    cases += [
        (*case[:2], "default", seed) for case in cases for seed in range(setting.pick(2, 5, 12))
    ]
    return {"gat_default": _against(rows_of(_run, cases, "Training"), "untrained")}


def parts(setting: Setting) -> dict[str, pd.DataFrame]:
    days, seeds = setting.pick((5, 2), (75, 3), (366, 12))
    cases = []
    for family, (name, column, to) in CHOOSING.items():
        measured = setting.measured(f"train/{name}").iloc[:, column]
        trial = ScoredSeries.of(measured[measured.index[-1] - pd.Timedelta(days=days) :], "1h", to)
        chosen = list(PARTS)[: setting.pick(3, None, None)]
        cases += [(family, trial, part, seed) for part in chosen for seed in range(seeds)]
    table = _against(rows_of(_run, cases, "Training"), "default")
    return {"gat_parts": table[table.family == "all"].drop(columns="family")}


def _run(family: str, trial: ScoredSeries, part: str, seed: int) -> Iterator[Row]:
    started = time.perf_counter()
    model = fit("gat", trial.coarse, trial.to, seed=seed, **PARTS[part])
    seconds = time.perf_counter() - started
    ours, linear = trial.upsampled(method=model), trial.upsampled(method="linear", conserve=False)
    ratio = rmse(ours, trial.truth) / rmse(linear, trial.truth)
    yield {
        "family": family,
        "method": part,
        "seed": seed,
        "rmse_over_linear": ratio,
        "training_s": seconds,
    }


def _against(runs: pd.DataFrame, reference: str) -> pd.DataFrame:
    """By family and over all, with the p-value of a paired test over seeds against `reference`."""
    families = runs.groupby(["family", "method", "seed"], sort=False).mean().reset_index()
    overall = families.drop(columns="family").groupby(["method", "seed"], sort=False).mean()
    runs = pd.concat([families, overall.reset_index().assign(family="all")])
    ratios = runs.pivot(index=["family", "seed"], columns="method", values="rmse_over_linear")
    gaps = ratios.sub(ratios[reference].ffill(), axis=0)  # untrained, every seed is the same
    table = over_seeds(runs, ["family", "method"]).drop(columns="training_s_sd")
    table["p"] = [
        ttest_1samp(gap, 0).pvalue if (gap := gaps[method][family]).std() > 0 else np.nan
        for family, method in zip(table.family, table.method, strict=True)
    ]
    return table


def training_time(setting: Setting) -> dict[str, pd.DataFrame]:
    """Phase 1 of the paper's sizes and of the default, on one recipe, so that losses compare."""
    hours = hourly_profiles(rural_case())[["PV5"]]
    fit("gat", hours, "15min", steps=1)  # loads torch
    paper = {"preset": "paper", "recipe": "restore", "window": 24, "phases": 1}
    contenders: dict[str, dict[str, Any]] = {
        "the paper's sizes, phase 1": paper | {"steps": setting.pick(4, 120 * 22, 120 * 22)},
        "default, phase 1": {"phases": 1},
        "default": {},
    }
    rows: list[Row] = []
    for name, options in contenders.items():
        started = time.perf_counter()
        model = fit("gat", hours, "15min", **options)
        seconds = time.perf_counter() - started
        assert isinstance(model, Gat)
        history = model.training[0]
        losses = np.array(history.curves["validation"])
        if not rows:
            target = losses.min()
        share = np.array(history.steps)[losses <= target][:1] / history.steps[-1]
        reached = seconds * share[0] if len(share) and len(model.training) == 1 else np.nan
        rows.append(
            {
                "method": name,
                "seconds": seconds,
                "validation_loss": losses.min(),
                "seconds_to_papers_loss": reached,
            }
        )
    return {"gat_time": pd.DataFrame(rows)}
