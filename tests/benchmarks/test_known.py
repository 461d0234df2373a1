"""The `known` table, on a made-up load."""

import numpy as np
import pandas as pd

from finestep.benchmarks import known


def test_each_case_gains_on_a_load_with_habits_and_keeps_its_totals():
    index = pd.date_range("2025-01-06", periods=96 * 28, freq="15min")
    working = (index.hour + index.minute / 60 >= 7.5) & (index.hour < 17)
    noise = np.random.default_rng(0).normal(0, 0.2, len(index))
    table = pd.DataFrame(known.scores(pd.Series(3 + 6 * working + noise, index), True, 1))
    assert len(table) == 3
    assert table["ratio"].between(0, 0.9, "neither").all()
    assert table["total_error"].max() < 1e-9
