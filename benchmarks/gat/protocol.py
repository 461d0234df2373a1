"""The paper's protocol: day-long windows of samples, each scored in its own range."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import Model, fit, upsample
from finestep.resamplers.core import Array, pcc, rmse
from finestep.resamplers.learning import window_scale

from ..parallel import Row
from ..setting import Setting

# The paper's name of each baseline that needs no training, and how we run it.
STATIC: dict[str, dict[str, Any]] = {
    "Linear": {"method": "linear", "conserve": False},
    "Gauss": {"method": "gp", "conserve": False},
    "spline": {"method": "spline"},
    "auto": {"method": "auto"},
}


@dataclass(frozen=True)
class DayWindows:
    """Windows of true samples (windows, points). A method sees every `factor`-th."""

    truth: Array
    factor: int
    fine_step: pd.Timedelta

    @classmethod
    def of(cls, series: pd.Series, factor: int, coarse_points: int) -> DayWindows:
        points = (coarse_points - 1) * factor + 1
        windows = series.to_numpy()[: len(series) // points * points].reshape(-1, points)
        return cls(windows[~np.isnan(windows).any(1)], factor, series.index[1] - series.index[0])

    def split(self, train_share: float, order: Array | None = None) -> dict[str, DayWindows]:
        """Both shares are rounded down, as in the paper, so a last window may be left over."""
        windows = self.truth if order is None else self.truth[order]
        train, test = (int(len(windows) * share) for share in (train_share, 1 - train_share))
        parts = {"train": windows[:train], "test": windows[train : train + test]}
        return {name: DayWindows(part, self.factor, self.fine_step) for name, part in parts.items()}

    def frame(self, every: int = 1) -> pd.DataFrame:
        """A column for each window."""
        values = self.truth[:, ::every].T
        return pd.DataFrame(
            values, pd.date_range("2000", periods=len(values), freq=every * self.fine_step)
        )

    def fit(self, method: str, **options: Any) -> Model:
        return fit(method, self.frame(self.factor), self.fine_step, kind="instant", **options)

    def restored(self, **options: Any) -> Array:
        return upsample(
            self.frame(self.factor), self.fine_step, kind="instant", **options
        ).T.to_numpy()

    def scaled(self, windows: Array) -> Array:
        """The true range is for scoring alone: no method sees it."""
        centre, half = window_scale(self.truth)
        return np.where(half > 0, (windows - centre) / np.where(half > 0, half, 1), -1)


def scored(
    parts: dict[str, DayWindows], name: str, draws: int = 1, **options: Any
) -> Iterator[Row]:
    """A row for each part, with the scores of the mean of `draws` results."""
    for split, days in parts.items():
        mean = np.mean([days.restored(seed=seed, **options) for seed in range(draws)], axis=0)
        ours, truth = days.scaled(mean), days.scaled(days.truth)
        yield {"split": split, "method": name, "rmse": rmse(ours, truth), "pcc": pcc(ours, truth)}


def paper_recipe(setting: Setting) -> dict[str, Any]:
    """The options of `gat` that follow the paper, with a network and a schedule for the size."""
    # At ten times the paper's rate, phase 1 levels off within half of these steps.
    small = {"recipe": "paper", "batch": 16, "learning_rate": 2e-3}
    return setting.pick(
        small | {"steps": 2, "width": 4}, small | {"steps": 200}, {"preset": "paper"}
    )


@contextmanager
def resuming(days: DayWindows, **options: Any) -> Iterator[Callable[..., Model]]:
    """A function that fits `gat` with further options, going on from where its last call ended."""
    with tempfile.TemporaryDirectory() as folder:
        yield partial(days.fit, "gat", checkpoint=Path(folder, "at"), **options)


def over_seeds(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The mean and the standard deviation of each score."""
    groups = runs.drop(columns="seed").groupby(keys, sort=False)
    return (
        groups.mean().join(groups.std().add_suffix("_sd")).assign(seeds=groups.size()).reset_index()
    )


def published(table: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published") / f"{table}.csv")


def beside_published(ours: pd.DataFrame, table: str) -> pd.DataFrame:
    theirs = published(table)
    keys = [name for name, dtype in theirs.dtypes.items() if dtype.kind != "f"]
    values = theirs.set_index(keys).add_prefix("published_")
    return ours.join(values, on=keys)
