"""The `accuracy` table: upsampling error on measured values that nothing was trained on."""

from collections.abc import Iterator
from importlib.util import find_spec

import pandas as pd

from finestep.resamplers import InputError

from ..parallel import Row, rows_of
from ..setting import Setting
from . import guided, unguided
from .series import HALVES, HOURLY, IRRADIANCE, ScoredSeries, read_scored, scored_series

SLOW = ("gat", "denton", "chow-lin")


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    if find_spec("tempdisagg") is None:
        raise InputError(
            'This table needs tempdisagg. Install it with pip install ".[benchmarks]".'
        )
    methods = [m for m in unguided.unsupervised() if setting.size != "quick" or m not in SLOW]
    trials = scored_series(setting)
    trials += [
        (labels | {"job": HALVES}, trial.second_half())
        for labels, trial in trials
        if labels["job"] == HOURLY
    ]
    unet = setting.pick({"steps": 2, "window": 4, "layers": 1}, {}, {"preset": "paper"})
    series = rows_of(_score, [(*trial, methods, unet) for trial in trials], "Scoring")
    families = unguided.by_family(series)
    return {
        "accuracy": unguided.overall(families),
        "accuracy_families": families,
        "accuracy_guides": _guides(setting),
    }


def _score(labels: Row, trial: ScoredSeries, methods: list[str], unet: Row) -> Iterator[Row]:
    return (labels | row for row in unguided.score(trial, methods, **unet))


def _guides(setting: Setting) -> pd.DataFrame:
    plants = read_scored(setting, "pv_aew_15min")
    rows = list(guided.with_guide("plant A by plant B", plants.plant_a_kw, plants.plant_b_kw))
    for name in IRRADIANCE:
        ghi, tilted = (column for _, column in read_scored(setting, name).items())
        rows += guided.with_guide("tilted by horizontal", tilted, ghi)
        rows += guided.with_clear_sky("horizontal by the clear sky", ghi)
    return pd.DataFrame(rows).groupby(["case", "method"], sort=False).mean().reset_index()
