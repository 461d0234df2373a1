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

from ..accuracy.series import (
    HOURLY,
    SMALL_FAMILIES,
    VALIDATION_FAMILIES,
    ScoredSeries,
    scored_series,
)
from ..parallel import Row, rows_of
from ..setting import Setting
from .protocol import over_seeds

PARTS: dict[str, dict[str, Any]] = {
    "untrained": {"steps": 0},
    "default": {},
    "no fade in noise": {"fade_in_noise": False},
    "phase 1 only": {"phases": 1},
    "free output": {"output": "free"},
    **{f"attention {name}": {"attention": name} for name in ("SELF", "CONV")},
}


def against_untrained(setting: Setting) -> dict[str, pd.DataFrame]:
    trials = scored_series(setting, SMALL_FAMILIES, HOURLY)
    cases = [(labels["family"], trial, "untrained", 0) for labels, trial in trials]
    cases += [
        (*case[:2], "default", seed) for case in cases for seed in range(setting.pick(2, 3, 12))
    ]
    return {"gat_default": _against_untrained(rows_of(_run, cases, "Training"))}


def parts(setting: Setting) -> dict[str, pd.DataFrame]:
    """Each part of the default changed in turn, on the first series of each validation family."""
    days, seeds = setting.pick((5, 2), (75, 2), (366, 12))
    cases = []
    for family, (name,) in VALIDATION_FAMILIES.items():
        measured = setting.measured(name).iloc[:, 0]
        last = measured[measured.index[-1] - pd.Timedelta(days=days) :]
        trial = ScoredSeries.of(last, "1h", "15min")
        chosen = list(PARTS)[: setting.pick(3, None, None)]
        cases += [(family, trial, part, seed) for part in chosen for seed in range(seeds)]
    return {"gat_parts": _against_untrained(rows_of(_run, cases, "Training"))}


def _run(family: str, trial: ScoredSeries, part: str, seed: int) -> Iterator[Row]:
    model = fit("gat", trial.coarse, trial.to, seed=seed, **PARTS[part])
    ours, linear = trial.upsampled(method=model), trial.upsampled(method="linear", conserve=False)
    ratio = rmse(ours, trial.truth) / rmse(linear, trial.truth)
    yield {"family": family, "method": part, "seed": seed, "rmse_over_linear": ratio}


def _against_untrained(runs: pd.DataFrame) -> pd.DataFrame:
    """By family and over all, with the p-value of a paired test over seeds."""
    families = runs.groupby(["family", "method", "seed"], sort=False).mean().reset_index()
    overall = families.drop(columns="family").groupby(["method", "seed"], sort=False).mean()
    runs = pd.concat([families, overall.reset_index().assign(family="all")])
    ratios = runs.pivot(index=["family", "seed"], columns="method", values="rmse_over_linear")
    gaps = ratios.sub(ratios["untrained"].ffill(), axis=0)  # untrained, every seed is the same
    table = over_seeds(runs, ["family", "method"])
    untrained = table[table.method == "untrained"].set_index("family").rmse_over_linear
    table.insert(3, "over_untrained", table.rmse_over_linear / table.family.map(untrained))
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
    }
    rows: list[Row] = []
    for name, options in contenders.items():
        started = time.process_time()  # which other programs on the machine do not add to
        model = fit("gat", hours, "15min", **options)
        seconds = time.process_time() - started
        assert isinstance(model, Gat)
        history = model.training[0]
        losses = np.array(history.curves["validation"])
        if not rows:
            target = losses.min()
        share = np.array(history.steps)[losses <= target][:1] / history.steps[-1]
        reached = seconds * share[0] if len(share) else np.nan
        rows.append(
            {
                "method": name,
                "seconds": seconds,
                "validation_loss": losses.min(),
                "seconds_to_papers_loss": reached,
            }
        )
    return {"gat_time": pd.DataFrame(rows)}
