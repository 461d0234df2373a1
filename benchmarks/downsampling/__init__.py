"""The `downsampling` table: each way of downsampling in a world, against the time of arrival."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from finestep.adapters import Resampler
from finestep.resamplers.core import Array, rmse, track

from ..accuracy.series import FAMILIES
from ..setting import Setting

SAMPLING = "mosaik's sampling"
# By a file's own step: the steps to go to.
JOBS = {"15min": ["1h"], "10min": ["1h"], "1min": ["15min", "1h"]}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    most = setting.pick(48, 10_000, 10_000)  # intervals of each series
    files = [(family, name) for family, names in FAMILIES.items() for name in names]
    rows = []
    for family, name in track(files, "Downsampling", len(files)):
        step, frame = name.rpartition("_")[2], setting.measured(name)
        for to in JOBS[step]:
            factor = pd.Timedelta(to) // pd.Timedelta(step)
            count = min(len(frame) // factor, most)
            fine = frame.to_numpy(float).T[:, : count * factor].reshape(-1, count, factor)
            rows += [{"family": family, **row} for row in scores(fine)]
    ratios = pd.DataFrame(rows).round(9)
    by_family = ratios.groupby(["way", "family"], sort=False).agg(
        rmse_ratio=("rmse_ratio", gmean),
        drift_intervals=("drift_intervals", "median"),
        energy_error_percent=("energy_error_percent", "max"),
    )
    overall = by_family.groupby("way", sort=False).agg(
        {"rmse_ratio": gmean, "drift_intervals": "median", "energy_error_percent": "max"}
    )
    return {"downsampling": overall.reset_index(), "downsampling_families": by_family.reset_index()}


def scores(fine: Array) -> list[dict[str, Any]]:
    """A row for each way and series of (series, intervals, factor). A gap holds the last value."""
    series, _, factor = fine.shape
    flat = pd.DataFrame(fine.reshape(series, -1).T).ffill().bfill().to_numpy().T
    truth = flat.reshape(fine.shape).mean(2)
    ways = {
        SAMPLING: flat[:, ::factor],
        "previous": sent(flat, factor, method="previous"),
        "carry": sent(flat, factor, method="carry"),
        "ahead": sent(flat[:, factor - 1 :], factor, flat[:, : factor - 1], ahead=factor - 1),
    }
    rows = []
    for way, values in ways.items():
        for row in np.flatnonzero(flat.std(1) > 0):
            drift = (values[row] - truth[row]).cumsum() / np.abs(truth[row]).mean()
            ratio = rmse(values[row], truth[row]) / rmse(ways[SAMPLING][row], truth[row])
            rows.append(
                {
                    "way": way,
                    "rmse_ratio": ratio,
                    "drift_intervals": np.abs(drift).max(),
                    "energy_error_percent": 100 * abs(drift[-1]) / len(drift),
                }
            )
    return rows


def sent(values: Array, factor: int, history: Array | None = None, **options: Any) -> Array:
    """What a Resampler sends at each of its destination's steps, for (series, source steps)."""
    resampler = Resampler()
    resampler.init("Resampler", from_step=1, to_step=factor)
    eids = [str(row) for row in range(len(values))]
    for row, eid in enumerate(eids):
        resampler.create(
            1, "Series", eid, history=None if history is None else history[row], **options
        )
    got = []
    for time, column in enumerate(values.T.tolist()):
        inputs = {
            eid: {"value": {"source": value}} for eid, value in zip(eids, column, strict=True)
        }
        resampler.advance(time, inputs, stepped=True)
        if time % factor == 0:
            ((_, batch),) = resampler.bundle()
            got.append(batch)
    return np.array(got).T
