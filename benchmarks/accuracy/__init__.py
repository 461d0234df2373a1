"""The `accuracy` table: upsampling error on measured values that nothing was trained on."""

from collections.abc import Iterator
from importlib.util import find_spec

import pandas as pd

from finestep.resamplers import InputError

from ..parallel import Row, rows_of
from ..setting import Setting
from . import guided, unguided
from .series import (
    FAMILIES,
    HALVES,
    HOURLY,
    IRRADIANCE,
    SEVEN,
    SMALL_FAMILIES,
    VALIDATION_FAMILIES,
    ScoredSeries,
    read_scored,
    scored_series,
)
from .sums import sum_detail

SLOW = ("gat", "denton", "chow-lin")


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    if find_spec("tempdisagg") is None:
        raise InputError(
            'This table needs tempdisagg. Install it with pip install ".[benchmarks]".'
        )
    quick = [name for name in unguided.unsupervised() if name not in SLOW]
    unet = setting.pick({"steps": 2, "window": 4, "layers": 1}, {}, {"preset": "paper"})
    cases = [(labels, series, quick, {}) for labels, series in scored_series(setting, FAMILIES)]
    for labels, series in scored_series(setting, SMALL_FAMILIES, HOURLY):
        if setting.size != "quick":
            cases.append((labels | {"job": SEVEN}, series, ["spline", "gp", *SLOW], {}))
        cases.append((labels | {"job": HALVES}, series.second_half(), ["auto, lookahead 0"], unet))
    families = unguided.by_family(rows_of(_score, cases, "Scoring"))
    return {
        "accuracy": unguided.overall(families),
        "accuracy_families": families,
        "accuracy_sums": sum_detail(setting, FAMILIES),
        "accuracy_guides": _guides(setting),
    }


def validation(setting: Setting) -> dict[str, pd.DataFrame]:
    """The same figures on the data that designs are chosen on."""
    methods = ["spline", "auto, lookahead 0", "realistic", "realistic, lookahead 0"]
    cases = [(*each, methods, {}) for each in scored_series(setting, VALIDATION_FAMILIES)]
    families = unguided.by_family(rows_of(_score, cases, "Scoring"))
    return {
        "validation": unguided.overall(families),
        "validation_families": families,
        "validation_sums": sum_detail(setting, VALIDATION_FAMILIES),
    }


def _score(labels: Row, series: ScoredSeries, methods: list[str], unet: Row) -> Iterator[Row]:
    return (labels | row for row in unguided.score(series, methods, **unet))


def _guides(setting: Setting) -> pd.DataFrame:
    plants = read_scored(setting, "test/pv_aew_15min")
    rows = list(guided.with_guide("plant A by plant B", plants.plant_a_kw, plants.plant_b_kw))
    rows += guided.days_to_hours("plant A, days to hours", plants.plant_a_kw, plants.plant_b_kw)
    for name in IRRADIANCE:
        ghi, tilted = (column for _, column in read_scored(setting, name).items())
        rows += guided.with_guide("tilted by horizontal", tilted, ghi)
        rows += guided.with_clear_sky("horizontal by the clear sky", ghi)
    return pd.DataFrame(rows).groupby(["case", "method"], sort=False).mean().reset_index()
