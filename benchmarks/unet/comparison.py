"""What both experiments report: scores by case and signal, paired tests, and loss curves."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from finestep.adapters.output.page import Section
from finestep.adapters.output.plots import lines
from finestep.resamplers.core import Array, dtw, mae, rmse
from finestep.resamplers.upsamplers.unet import Predictor

from ..parallel import Row

# The paper's name of each network, and its `architecture`.
NETWORKS = {
    "unet": "dual",
    "U-Net": "plain",
    "U-Net with SA": "self",
    "UNETR": "unetr",
    "UNETR++": "unetr++",
}
KEYS = ["protocol", "method"]
SCORES = ["rmse_percent", "mae_percent", "dtw_percent"]
_WARPED = 8  # pieces of a case that DTW reads, as its time grows with the square of their length


def scored(estimate: Array, truth: Array, ranges: pd.Series) -> Iterator[Row]:
    """A row for each signal of (signals, pieces, steps), in per cent of its range."""
    for (signal, size), ours, theirs in zip(ranges.items(), estimate, truth, strict=True):
        ours, theirs = 100 * ours / size, 100 * theirs / size
        every = math.ceil(len(ours) / _WARPED)
        scores = rmse(ours, theirs), mae(ours, theirs), dtw(ours[::every], theirs[::every])
        yield {"signal": signal, **dict(zip(SCORES, scores, strict=True))}


def losses(predictor: Predictor) -> Iterator[Row]:
    for i, step in enumerate(predictor.curves.steps):
        yield {"step": step} | {name: curve[i] for name, curve in predictor.curves.curves.items()}


def of_table(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows whose "table" is `name`, with the columns that they fill."""
    return rows[rows.table == name].drop(columns="table").dropna(axis=1, how="all")


def by_case(scores: pd.DataFrame) -> pd.DataFrame:
    """The scores over all signals, and each signal's MAE."""
    keys = [*KEYS, "case"]
    overall = scores.assign(rmse_percent=scores.rmse_percent**2).groupby(keys, sort=False)[SCORES]
    each = scores.pivot_table("mae_percent", keys, "signal", sort=False).add_prefix("mae_percent_")
    means = overall.mean()
    return means.assign(rmse_percent=np.sqrt(means.rmse_percent)).join(each).reset_index()


def summary(cases: pd.DataFrame, rivals: list[str], rival: str, published: str) -> pd.DataFrame:
    """The means over the cases, with two-sided paired t-tests against `unet`.

    The MAE is also given over that of the best of the `rivals`, and the paper's means follow.
    """
    groups = cases.drop(columns="case").groupby(KEYS, sort=False)
    table = groups.mean()
    table.insert(3, "worst_mae_percent", groups.mae_percent.max())
    best = table.mae_percent[table.index.isin(rivals, "method")].groupby("protocol").min()
    table.insert(4, f"mae_over_{rival}", table.mae_percent.div(best, level="protocol"))
    indexed = cases.set_index([*KEYS, "case"]).sort_index()[SCORES]
    for protocol, method in table.index.drop("unet", "method"):
        ours, theirs = indexed.loc[protocol, "unet"].align(indexed.loc[protocol, method])
        for score, p in zip(SCORES, ttest_rel(ours, theirs).pvalue, strict=True):
            table.loc[(protocol, method), f"p_{score.removesuffix('_percent')}"] = p
    paper = pd.read_csv(Path(__file__).with_name("published") / f"{published}.csv")
    quoted = paper.groupby("method", sort=False).agg(
        **{score: (score, "mean") for score in SCORES}, worst_mae_percent=("mae_percent", "max")
    )
    parts = [table.reset_index(), quoted.reset_index().assign(protocol="as published")]
    return pd.concat(parts, ignore_index=True)


def loss_sections(curves: pd.DataFrame) -> Iterator[Section]:
    for protocol, own in curves.groupby("protocol", sort=False):
        means = own.pivot_table(["training", "validation"], "step", "method", sort=False)
        figures = [
            lines(dict(means[name].items()), f"{name} loss", x_title="step").update_yaxes(
                type="log"
            )
            for name in ("training", "validation")
        ]
        text = (
            "The mean absolute error, in standard deviations of each signal. Where whole trips are "
            "held out, training gives less weight to a signal that it only learns by heart."
        )
        yield Section(f"Losses: {protocol}", text, figures=figures)
