"""The `accuracy` table: upsampling error on the measured series that nothing was trained on."""

from collections.abc import Iterator
from importlib.util import find_spec

import pandas as pd

from finestep.resamplers import InputError

from ..parallel import Row, rows_of
from ..setting import Setting
from . import guided, unguided
from .trial import IRRADIANCE, Trial, read_scored, scored_trials

SLOW = ("gat", "denton", "chow-lin")


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    if find_spec("tempdisagg") is None:
        raise InputError(
            'This table needs tempdisagg. Install it with pip install ".[benchmarks]".'
        )
    methods = [m for m in unguided.CONTENDERS if setting.size != "quick" or m not in SLOW]
    series = rows_of(_score, [(*trial, methods) for trial in scored_trials(setting)], "Scoring")
    families = unguided.by_family(series)
    return {
        "accuracy": unguided.overall(families),
        "accuracy_families": families,
        "accuracy_guides": _guides(setting),
    }


def _score(labels: Row, trial: Trial, methods: list[str]) -> Iterator[Row]:
    return (labels | row for row in unguided.score(trial, methods))


def _guides(setting: Setting) -> pd.DataFrame:
    plants = read_scored(setting, "pv_aew_15min")
    rows = list(guided.with_guide("plant A by plant B", plants.plant_a_kw, plants.plant_b_kw))
    for name in IRRADIANCE:
        ghi, tilted = (column for _, column in read_scored(setting, name).items())
        rows += guided.with_guide("tilted by horizontal", tilted, ghi)
        rows += guided.with_clear_sky("horizontal by the clear sky", ghi)
    return pd.DataFrame(rows).groupby(["case", "method"], sort=False).mean().reset_index()
