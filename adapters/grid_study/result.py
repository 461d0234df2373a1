"""A finished study, and its tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from finestep.resamplers.core import Array

from .draws import Draws
from .grid import Grid
from .year import Year, kinds_of

VIOLATION = "violation_h"
LEVELS = {"low": 0.1, "median": 0.5, "high": 0.9}
_LABELS = ["element", "index", "name"]
_ORDER = {"bus": 0, "line": 1, "trafo": 2, "trafo3w": 3}


@dataclass(frozen=True)
class Result:
    grid: Grid
    coarse_times: pd.DatetimeIndex
    fine_times: pd.DatetimeIndex
    hourly: Year  # the study on the coarse profiles, whatever their step
    draws: Draws
    truth: Year | None

    @property
    def live(self) -> pd.DataFrame:
        """The rows of `Grid.watched` that a `Year` has."""
        return self.grid.watched[self.grid.watched.live]

    @cached_property
    def extremes(self) -> pd.DataFrame:
        """`live`, with the figures of `elements`, and what the median draw adds as `miss`."""
        live, truth = self.live, self.truth
        sign = live.sign.to_numpy()
        figures = _figures(
            sign * self.hourly.worst, sign * self.draws.worst, sign * truth.worst if truth else None
        )
        figures["probability"] = (self.draws.violation_h > 0).mean(0)
        figures["miss"] = sign * (figures["median"] - figures["hourly"])
        return live.assign(**figures)

    @cached_property
    def hours_beyond(self) -> dict[str, Array]:
        """By row of `live`: `hourly_h`, `low_h` and so on, beyond that row's own limit."""
        truth_h = self.truth.violation_h if self.truth else None
        figures = _figures(self.hourly.violation_h, self.draws.violation_h, truth_h)
        return {f"{name}_h": hours for name, hours in figures.items()}

    @cached_property
    def violations(self) -> pd.DataFrame:
        """A row for each live element. A bus's hours above and below its limits add up."""
        live, truth = self.live, self.truth
        first = live.drop_duplicates(["element", "index"])
        element = live.groupby(["element", "index"], sort=False).ngroup().to_numpy()

        def by_element(hours: Array) -> Array:
            return np.apply_along_axis(lambda row: np.bincount(element, row), -1, hours)

        drawn_h = by_element(self.draws.violation_h)
        truth_h = by_element(truth.violation_h) if truth else None
        figures = _figures(by_element(self.hourly.violation_h), drawn_h, truth_h)
        return first[_LABELS].assign(figure=VIOLATION, **figures, probability=(drawn_h > 0).mean(0))

    @cached_property
    def elements(self) -> pd.DataFrame:
        """The table that `study_grid` describes. An element without a supply has no figures."""
        watched = self.grid.watched
        hours = watched.drop_duplicates(["element", "index"])[_LABELS].assign(figure=VIOLATION)
        figures = ["hourly", *LEVELS, *(["truth"] if self.truth else []), "probability"]
        table = pd.concat(
            [
                watched[[*_LABELS, "figure", "limit"]].join(self.extremes[figures]),
                hours.join(self.violations[figures]),
            ]
        )
        order = np.lexsort((table["index"], table.element.map(_ORDER)))
        table = table.iloc[order][[*_LABELS, "figure", *figures, "limit"]]
        fine_h = pd.Timedelta(self.fine_times.freq) / pd.Timedelta("1h")
        table["unsolved_h"] = self.draws.unsolved.sum() * fine_h / self.draws.count
        return table.round(6).reset_index(drop=True)

    @cached_property
    def causes(self) -> pd.DataFrame:
        """For each live row, the mean miss of the draws that each kind of element brings."""
        by_kind = dict(zip(kinds_of(self.grid), self.draws.miss_by_kind, strict=True))
        return self.live[[*_LABELS, "figure"]].assign(**by_kind).round(6)

    @cached_property
    def unsolved(self) -> pd.DataFrame:
        """Each `time` without a solution, in which `study`, and in how many of its `years`."""
        counts = {
            "hourly": pd.Series(~self.hourly.solved, self.coarse_times),
            "draws": pd.Series(self.draws.unsolved, self.fine_times),
        }
        if self.truth:
            counts["truth"] = pd.Series(~self.truth.solved, self.fine_times)
        years = pd.concat(counts, names=["study", "time"]).astype(int)
        return years[years > 0].reset_index(name="years")


def scores_of(rows: pd.DataFrame) -> dict[str, float]:
    """Over rows of `elements` with a truth: mean relative errors, and how often it is covered."""
    return {
        "hourly_error_percent": 100 * (rows.hourly / rows.truth - 1).abs().mean(),
        "median_error_percent": 100 * (rows["median"] / rows.truth - 1).abs().mean(),
        "covered_percent": 100 * rows.truth.between(rows.low, rows.high).mean(),
    }


def _figures(hourly: Array, drawn: Array, truth: Array | None) -> dict[str, Array]:
    # With this estimator, one more draw would fall below a level as often as the level says.
    levels = np.quantile(drawn, list(LEVELS.values()), axis=0, method="weibull")
    figures = {"hourly": hourly, **dict(zip(LEVELS, levels, strict=True))}
    return figures if truth is None else figures | {"truth": truth}
