"""Fills against true values that were hidden from them."""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from time import process_time

import numpy as np
import pandas as pd

from finestep.resamplers import GAP_METHODS, fill_gaps, fit
from finestep.resamplers.core import ramp_distance, track

from ..setting import Setting
from . import baselines
from .generator import own_output
from .hiding import LONG, USUAL, cut_gaps

PLANTS = "test/pv_aew_15min"
LOADS = ("test/load_aew_15min", "test/heatpump_sined_15min")
DAY_BEFORE, LINE, SAITS = "day before", "pandas interpolate", "PyPOTS SAITS"
RATIOS = {"over_day_before": DAY_BEFORE, "over_interpolate": LINE}


def score(setting: Setting) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table by series and the table by gap length."""
    plants = setting.measured(PLANTS)
    truths = {name: f[name] for f in (plants, *map(setting.measured, LOADS)) for name in f}
    guides = dict(zip(plants, (plants[name] for name in plants.columns[::-1]), strict=True))
    usual, long = setting.pick((1, 1), (3, 1), (10, 5))
    masks = [(USUAL, seed) for seed in range(usual)] + [(LONG, seed) for seed in range(long)]
    cases = [(name, *mask) for name in truths for mask in masks]
    rows = [
        row
        for name, lengths, seed in track(cases, "Hiding and filling", len(cases))
        for row in _trial(truths[name], guides.get(name), lengths, seed, setting)
    ]
    errors = pd.DataFrame(rows)
    tables = _by_series(errors[errors.length.isin(USUAL)], list(plants)), _by_length(errors)
    if find_spec("pypots") is None:
        print(f"Skipped {SAITS}: pip install 'finestep[imputers]' adds it.", file=sys.stderr)
        skipped = pd.DataFrame({"method": [f"{SAITS} (skipped)"], "series": "all"})
        return pd.concat([tables[0], skipped], ignore_index=True), tables[1]
    return tables


def _trial(
    truth: pd.Series, guide: pd.Series | None, lengths: tuple[int, ...], seed: int, setting: Setting
) -> Iterator[dict[str, object]]:
    """One row for each method and gap length. Only the plants have a guide, and a `wgan`."""
    gaps = cut_gaps(len(truth), lengths, seed)
    data, hidden = truth.mask(gaps.mask()), truth.where(gaps.mask())
    methods: dict[str, Callable[[pd.Series], pd.Series]] = {
        LINE: baselines.pandas_linear,
        DAY_BEFORE: baselines.day_before,
        "±7-day mean": baselines.fortnight_mean,
    }
    if find_spec("pypots") is not None:
        methods[SAITS] = partial(baselines.saits, epochs=setting.pick(1, 12, 100))
    methods |= {name: partial(fill_gaps, method=name) for name in GAP_METHODS if name != "wgan"}
    if guide is not None:
        model = cache(lambda: fit("wgan", data, seed=seed, batches=setting.pick(30, None, None)))
        methods |= {
            "auto, guided": partial(fill_gaps, guides=guide),
            "wgan": lambda data: fill_gaps(data, method=model()),  # its time includes training
            "wgan, own output": lambda data: own_output(data, model()),
            "wgan, one path": lambda data: own_output(data, model(), 1),
        }
    for method, fill in methods.items():
        start = process_time()
        filled = fill(data)
        seconds = process_time() - start
        squares = ((filled - truth) ** 2).iloc[gaps.at].groupby(gaps.length[gaps.run])
        ramps = ramp_distance(filled, hidden) / hidden.diff().abs().mean()
        shared = {"series": truth.name, "method": method, "seed": seed, "seconds": seconds}
        for length, part in squares:
            sums = {"squares": part.sum(), "steps": part.count()}
            yield shared | sums | {"length": length, "ramp_error": ramps}


def _rmse(errors: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The pooled RMSE, with a row for each of `by` and a column for each method."""
    sums = errors.groupby([*by, "method"], sort=False)[["squares", "steps"]].sum()
    return np.sqrt(sums.squares / sums.steps).unstack()[errors.method.unique()]


def _by_series(errors: pd.DataFrame, plants: list[str]) -> pd.DataFrame:
    """The ratios are taken for each mask and then averaged, so that they have a spread."""
    rmse = _rmse(errors, ["series", "seed"])
    ratios = {name: rmse.div(rmse[method], axis=0).stack() for name, method in RATIOS.items()}
    trials = errors.groupby(["series", "seed", "method"], sort=False)[["ramp_error", "seconds"]]
    trials = trials.first().assign(rmse_kw=rmse.stack(), **ratios).reset_index()
    whole = trials.groupby("method").series.transform("nunique") == trials.series.nunique()
    groups = {"all": trials[whole], "plants": trials[trials.series.isin(plants)]}
    means = [part.assign(series=name, rmse_kw=np.nan) for name, part in groups.items()]
    masks = pd.concat([*means, trials]).groupby(["series", "method", "seed"], sort=False).mean()
    by_method = masks.groupby(["series", "method"], sort=False)
    table = by_method.mean().assign(spread=by_method.over_day_before.std()).reset_index()
    first = ["method", "series", "rmse_kw", "over_day_before", "spread", "over_interpolate"]
    return table[[*first, "ramp_error", "seconds"]]


def _by_length(errors: pd.DataFrame) -> pd.DataFrame:
    """The RMSE over that of the day before, as a mean over the plants and over the loads."""
    rmse = _rmse(errors, ["series", "length"])
    ratios = rmse.div(rmse[DAY_BEFORE], axis=0).rename_axis(columns="method")
    group = pd.Series(np.where(rmse.notna().all(axis=1), "plants", "loads"), rmse.index)
    means = ratios.groupby([group.rename("series"), "length"]).mean()
    return means.stack().dropna().unstack("length").rename(columns=str).reset_index()
