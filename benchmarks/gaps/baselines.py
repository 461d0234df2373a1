"""What users do without finestep. Each takes a series at a regular step, with NaN in its gaps."""

import contextlib
import sys

import numpy as np
import pandas as pd

from finestep.resamplers.learning import seeded


def pandas_linear(data: pd.Series) -> pd.Series:
    return data.interpolate(limit_direction="both")


def day_before(data: pd.Series) -> pd.Series:
    """The last known value at the same time of day."""
    return _unfolded(_folded(data).ffill().bfill(), data)


def fortnight_mean(data: pd.Series) -> pd.Series:
    """The mean of that time of day over ±7 days; where none is known, between the nearest means."""
    means = _folded(data).rolling(15, min_periods=1, center=True).mean()
    return _unfolded(means.interpolate(limit_direction="both"), data)


def saits(data: pd.Series, epochs: int) -> pd.Series:
    """PyPOTS' SAITS on half-overlapping windows of a day, with the calendar as further features."""
    with contextlib.redirect_stdout(sys.stderr):  # it prints a banner
        from pypots.imputation import SAITS

    slots, index = _folded(data).shape[1], data.index
    angles = 2 * np.pi * np.stack([np.arange(len(data)) / slots, index.day_of_year / 366])
    standard = (data - data.mean()) / data.std()
    calendar = [*np.sin(angles), *np.cos(angles), index.day_of_week >= 5]
    features = np.array([standard, *calendar], np.float32).T
    starts = np.append(np.arange(0, len(data) - slots, slots // 2), len(data) - slots)
    rows = starts[:, None] + np.arange(slots)
    sizes = {"n_layers": 1, "d_model": 32, "n_heads": 2, "d_k": 16, "d_v": 16, "d_ffn": 32}
    with seeded(0):
        model = SAITS(
            *features[rows].shape[1:], **sizes, batch_size=16, epochs=epochs, verbose=False
        )
        model.fit({"X": features[rows]})
        windows = model.impute({"X": features[rows]})[..., 0]
    means = pd.Series(windows.ravel()).groupby(rows.ravel()).mean().set_axis(index)
    return data.fillna((means * data.std() + data.mean()).clip(data.min(), data.max()))


def _folded(data: pd.Series) -> pd.DataFrame:
    slots = pd.Timedelta("1D") // (data.index[1] - data.index[0])
    padded = np.pad(data.to_numpy(), (0, -len(data) % slots), constant_values=np.nan)
    return pd.DataFrame(padded.reshape(-1, slots))


def _unfolded(grid: pd.DataFrame, data: pd.Series) -> pd.Series:
    return data.fillna(pd.Series(grid.to_numpy().ravel()[: len(data)], data.index))
