"""The `feeders` table: minutes from half-hourly means, against the true highest minutes."""

import numpy as np
import pandas as pd

from finestep.resamplers import upsample
from finestep.resamplers.core import highest_value_bias, peak_bias

from ..setting import Setting
from .series import read_scored
from .unguided import SEEDS

FILE = "validation/substation_wpdminmax_30min"


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    measured, rows = read_scored(setting, FILE), []
    days = measured.index.normalize().asi8
    for feeder in (name.removesuffix("_mean_kW") for name in measured.filter(like="_mean_kW")):
        mean_kw, true_kw = measured[f"{feeder}_mean_kW"], measured[f"{feeder}_max1min_kW"]
        for method, seeds in {"hold": 1, "spline": 1, "auto": 1, "realistic": SEEDS}.items():
            for seed in range(seeds):
                minutes = upsample(mean_kw, "1min", method=method, seed=seed).to_numpy()
                peak_kw = np.where(true_kw.isna(), np.nan, minutes.reshape(-1, 30).max(1))
                rows.append(
                    {
                        "feeder": feeder,
                        "method": method,
                        "excess_over_true": (peak_kw - mean_kw).mean() / (true_kw - mean_kw).mean(),
                        "daily_peak_bias_percent": 100 * peak_bias(peak_kw, true_kw, days),
                        "highest_bias_percent": 100 * highest_value_bias(peak_kw, true_kw),
                    }
                )
    return {
        "feeders": pd.DataFrame(rows).groupby(["feeder", "method"], sort=False).mean().reset_index()
    }
