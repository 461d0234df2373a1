"""Whether draws of many series add up to a sum with the true sum's detail."""

import numpy as np
import pandas as pd

from finestep.resamplers import downsample, upsample

from ..setting import Setting
from .series import Families, read_scored
from .unguided import SEEDS

SIMULTANEOUS = ("campus PV", "regional PV", "homes", "heat-pump homes")
_WAYS = {
    "realistic": {},
    "realistic, lookahead 0": {"lookahead": 0},
    "realistic, groups=False": {"groups": False},
}


def sum_detail(setting: Setting, families: Families) -> pd.DataFrame:
    """The RMS of a sum around the spline, over that of the true sum."""
    rows = []
    for family in (name for name in SIMULTANEOUS if name in families):
        truth = read_scored(setting, families[family][0])
        hours = downsample(truth, "1h")
        smooth = upsample(hours, "15min", method="spline")
        for method, options in _WAYS.items():
            drawn = [
                _detail(upsample(hours, "15min", method="realistic", seed=seed, **options), smooth)
                for seed in range(SEEDS)
            ]
            ratio = np.mean(drawn) / _detail(truth, smooth)
            rows.append({"family": family, "method": method, "detail_over_true": ratio})
    return pd.DataFrame(rows)


def _detail(fine: pd.DataFrame, smooth: pd.DataFrame) -> float:
    return float(np.sqrt(((fine - smooth).dropna().sum(axis=1) ** 2).mean()))
