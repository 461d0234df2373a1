"""Fits the prior that `auto` starts from in gaps, on the training data alone.

    python -m finestep.benchmarks.gaps.prior DATA

Gaps are cut into windows of measured series. Each window updates the prior by its own practice
gaps, as in `fill_gaps`. The prior is moved until the resulting weights fill the cut gaps well.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save_file
from torch import Tensor

from finestep.resamplers.gaps import (
    DEPTHS,
    PRIOR_FILE,
    SMOOTHING_TERMS,
    GappySeries,
    Prior,
    Runs,
    StagedRegression,
    choose_guides,
    gappy_series,
)
from finestep.resamplers.learning import Objective, seeded, train
from finestep.resamplers.timeseries import Table

from ..setting import Setting
from . import PLANT
from .hiding import cut_gaps

STEPS_A_DAY = {"15min": 96, "1h": 24}
WINDOWS = {3: 60, 7: 60, 28: 24, 84: 4}  # for each file and step, by their length in days
GUIDED_WINDOWS = {7: 12, 28: 6}
TERMS = 42  # with those of guides
SCORED_STEPS = 64  # of each window
LEAST_VARIANCE = 0.02  # of a weight, so that a series unlike all training data can still move it
UPDATES, BATCH, RATE = 400, 128, 0.02

type Examples = dict[str, np.ndarray]  # arrays with one row for each window


def gather(setting: Setting) -> Examples:
    """The examples of every training file but the plant that the paper's checks score."""
    rng = np.random.default_rng(0)
    paths = sorted(setting.path(PLANT[0]).parent.glob("*.csv.gz"))
    names = [f"train/{path.name.removesuffix('.csv.gz')}" for path in paths]
    parts: list[Examples] = []
    for name in filter(PLANT[0].__ne__, names):
        measured = setting.measured(name)
        for step in STEPS_A_DAY:
            for truth, guides in _windows(measured.resample(step).mean(), STEPS_A_DAY[step], rng):
                parts += _examples(truth, guides, rng)
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _windows(
    frame: pd.DataFrame, day: int, rng: np.random.Generator
) -> Iterator[tuple[pd.DataFrame, np.ndarray | None]]:
    """Frames whose columns are random windows, and their guides (guides, steps) if any."""
    values = frame.to_numpy().T
    for days, count in WINDOWS.items():
        size, weeks = days * day, (len(frame) // day - days - 7) // 7
        if weeks > 0:
            first = day * rng.integers(7)  # all start on one weekday, as they share an index
            starts = first + 7 * day * rng.integers(weeks, size=(count, 1))
            windows = values[rng.integers(len(values), size=(count, 1)), starts + np.arange(size)]
            yield pd.DataFrame(windows.T, frame.index[first : first + size]), None
    for (days, count), _ in product(GUIDED_WINDOWS.items(), range(3)):
        if len(values) > 1 and len(frame) > days * day:
            first = day * rng.integers(len(frame) // day - days + 1)
            span, order = slice(first, first + days * day), rng.permutation(len(values))
            guides, others = np.split(order, [min(int(rng.integers(1, 4)), len(values) - 1)])
            windows = values[rng.choice(others, count), span]
            yield pd.DataFrame(windows.T, frame.index[span]), values[guides, span]


def _examples(
    truth: pd.DataFrame, guides: np.ndarray | None, rng: np.random.Generator
) -> Iterator[Examples]:
    """Cut gaps of one step to a tenth of the window, and gather what each window then shows."""
    longest = min(len(truth) // 10, pd.Timedelta("3D") // (truth.index[1] - truth.index[0]))
    lengths = [np.geomspace(1, longest ** rng.uniform(0.4, 1), 4).astype(int) for _ in truth]
    cut = np.array(
        [cut_gaps(len(truth), list(own), int(rng.integers(2**32))).mask() for own in lengths]
    )
    data = truth.mask(cut.T)
    usable = (data.notna().mean() > 0.4) & (data.std() > 0)
    for series in gappy_series(Table.of(data), np.flatnonzero(usable), guides):
        chosen = choose_guides(series)
        complete = np.asarray(np.isfinite(chosen).any(axis=2).all(axis=0))
        if complete.any():
            series = series.select(complete)
            true_values = truth.to_numpy().T[series.rows] / series.scale
            yield from _scored(series, chosen[:, complete], true_values, rng)


def _scored(
    series: GappySeries, guides: np.ndarray, truth: np.ndarray, rng: np.random.Generator
) -> Iterator[Examples]:
    regression, gaps = StagedRegression(series, guides), Runs.of(np.isnan(series.values))
    sums, counts = regression.practise()
    guess, terms = regression.terms(series.values, gaps)
    errors, shares = truth.take(gaps.at) - guess, regression.depth_shares(gaps)
    scored = ~np.isnan(errors) & np.isnan(series.night.take(gaps.at))
    for row in np.unique(gaps.series[scored]):
        at = rng.choice(np.flatnonzero(scored & (gaps.series == row)), SCORED_STEPS)
        unit = np.nanstd(truth[row])
        present = np.r_[: len(terms), TERMS]  # the terms of guides stay 0 without them
        own_sums, own_terms = np.zeros((DEPTHS, TERMS + 1, TERMS + 1)), np.zeros((TERMS, len(at)))
        own_sums[:, present[:, None], present] = sums[row] / unit**2
        own_terms[: len(terms)] = terms[:, at] / unit
        example = {"sums": own_sums, "counts": counts[row], "depths": regression.depths}
        example |= {"terms": own_terms, "shares": shares[:, at], "errors": errors[at] / unit}
        yield {key: array[None].astype(np.float32) for key, array in example.items()}


class _Learner(torch.nn.Module):
    """The prior's parameters, in a form that keeps its covariance positive."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = torch.nn.Parameter(torch.zeros(DEPTHS, TERMS))
        self.log_scale = torch.nn.Parameter(torch.full((DEPTHS, TERMS, 1), -2.5))
        self.mixing = torch.nn.Parameter(torch.zeros(DEPTHS, TERMS, TERMS))

    def prior(self) -> Prior:
        root = self.log_scale.exp() * (torch.eye(TERMS) + 0.3 * self.mixing.tril(-1))
        covariance = root.double() @ root.double().mT + LEAST_VARIANCE * torch.eye(TERMS)
        # Unless its own data asks for it, a series that repeats exactly is not smoothed.
        mean = 0.3 * self.mean.double() * (torch.arange(TERMS) >= SMOOTHING_TERMS)
        return Prior(mean, covariance.inverse().contiguous())

    def error(self, batch: dict[str, Tensor]) -> Tensor:
        """The mean over windows of the RMSE in their cut gaps, over their standard deviation."""
        weights = self.prior().updated(
            batch["sums"], batch["counts"], batch["depths"], torch.linalg.solve
        )
        misses = (weights @ batch["terms"] * batch["shares"]).sum(1) - batch["errors"]
        return ((misses**2).mean(1) + 1e-4).sqrt().mean()


def fit_prior(examples: Examples, updates: int = UPDATES) -> dict[str, np.ndarray]:
    """The arrays of the prior's file."""
    learner = _Learner()

    def loss() -> Tensor:
        rows = torch.randint(len(examples["sums"]), (BATCH,)).numpy()
        return learner.error({key: torch.tensor(a[rows]).double() for key, a in examples.items()})

    with seeded(0):
        optimiser = torch.optim.Adam(learner.parameters(), RATE)
        train(learner, [Objective("prior", loss, optimiser)], updates)
    return {name: tensor.detach().numpy() for name, tensor in vars(learner.prior()).items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Fit the prior of fill_gaps, and replace its file."
    )
    parser.add_argument("data", type=Path, help="the folder that holds train/")
    save_file(fit_prior(gather(Setting(parser.parse_args().data, "standard", Path()))), PRIOR_FILE)
