"""`csdi`, trained on the first half of each test series and scored on the second."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from finestep.resamplers import draws, fit
from finestep.resamplers.core import crps, mae

from ..accuracy.series import HOURLY, SMALL_FAMILIES, ScoredSeries, scored_series
from ..parallel import Row, rows_of
from ..setting import Setting

DRAWS = 8


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    steps = setting.pick(5, 1000, 10_000)
    cases = [
        (labels["family"], trial, steps)
        for labels, trial in scored_series(setting, SMALL_FAMILIES, HOURLY)
    ]
    table = rows_of(_run, cases, "Training").groupby("family", sort=False).mean()
    table.loc["all"] = table.mean()
    return {"csdi": table.reset_index()}


def _run(family: str, trial: ScoredSeries, steps: int) -> Iterator[Row]:
    half = len(trial.coarse) // 2
    known, later = trial.truth.iloc[: half * trial.factor], trial.coarse.iloc[half:]
    truth = trial.truth.iloc[half * trial.factor :]
    methods = {
        "csdi": fit("csdi", trial.coarse.iloc[:half], trial.to, fine=known, steps=steps),
        "realistic": "realistic",
    }
    held = mae(np.repeat(later, trial.factor), truth)
    scores = {
        name: crps(draws(later, trial.to, DRAWS, method=m), truth) for name, m in methods.items()
    }
    yield {"family": family} | {
        f"{name}_crps_over_hold_mae": s / held for name, s in scores.items()
    }
