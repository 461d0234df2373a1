"""The output of a `wgan` before anything is done to it."""

from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers.gaps import Runs, gappy_series
from finestep.resamplers.timeseries import Table


def own_output(data: pd.Series, model: Any, draws: int | None = None) -> pd.Series:
    """`data` with the generator's values in its gaps: not joined, not clipped, no nights set."""
    series = next(gappy_series(Table.of(data), np.arange(1)))
    gaps, values = Runs.of(data.isna().to_numpy()), data.to_numpy(copy=True)
    values[gaps.at] = series.scale.item() * model.generate(series, gaps, draws)[0]
    return pd.Series(values, data.index)
