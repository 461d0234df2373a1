"""The output of a `wgan` before anything is done to it."""

from typing import Any

import pandas as pd

from finestep.resamplers.frames import Table
from finestep.resamplers.gaps.records import records_of
from finestep.resamplers.gaps.runs import Runs


def own_output(data: pd.Series, model: Any, draws: int | None = None) -> pd.Series:
    """`data` with the generator's values in its gaps: not joined, not clipped, no nights set."""
    ((_, record, scale),) = records_of(Table.of(data), model)
    gaps, values = Runs.of(data.isna().to_numpy()), data.to_numpy(copy=True)
    values[gaps.at] = scale * model.generate(record, gaps, draws)[0]
    return pd.Series(values, data.index)
