"""What a controller knows: the site once, and an observation every quarter."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from finestep.adapters.grid.feeder import Feeder
from finestep.mpc import Battery
from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from .case import QUARTERS_A_DAY, Case

HORIZON, STEP_H = 96, 0.25


@dataclass(frozen=True)
class Site:
    batteries: list[Battery]
    feeder: Feeder  # its profiles have names and no rows

    @classmethod
    def of(cls, case: Case) -> Site:
        feeder = replace(case.feeder, profiles=case.feeder.profiles.iloc[:0].copy())
        return cls(list(case.batteries.values()), feeder)


@dataclass(frozen=True)
class Observation:
    """Forecasts cover `HORIZON` quarters, the present one first."""

    site: Site
    time: pd.Timestamp
    stored_kwh: Array  # by battery
    residual_kw: Array  # load minus generation
    profiles: Array  # (quarters, profiles)
    draws_kw: Array  # (draws, quarters) of the residual load; one, unless the run has several
    price_eur_kwh: Array | None  # day-ahead
    peak_kw: float  # the highest import of this week so far


Control = Callable[[Observation], ArrayLike]  # answers each battery's power now; positive charges


@dataclass(frozen=True)
class ProfileForecast:
    """Profiles that were upsampled beforehand, and how the controller gets to see them."""

    profiles: pd.DataFrame  # from the true coarse values
    persistence: bool = False  # it expects yesterday's again
    draws: Sequence[pd.DataFrame] = ()
    issued: Mapping[int, Array] | None = None  # what it sees instead: by day, from its start on

    def horizons(self, case: Case) -> Iterator[Array]:
        """For each of the case's quarters, the (horizon, profiles) that the controller expects."""
        if self.issued is not None:
            for row in case.quarters:
                day, quarter = divmod(row, QUARTERS_A_DAY)
                yield self.issued[day][quarter : quarter + HORIZON].copy()
            return
        expected = with_horizon(case, self.profiles, QUARTERS_A_DAY if self.persistence else 0)
        if self.persistence and np.isnan(expected).any():
            raise InputError(
                "Persistence needs the day before the run, and the measured data lacks it. "
                "Choose another --start or, for a gap, add --pv-fill."
            )
        for step in range(len(case.quarters)):
            yield expected[step : step + HORIZON]


def week_numbers(index: pd.DatetimeIndex) -> Array:
    """Weeks begin on Monday at local midnight."""
    return (index.tz_localize(None).to_numpy("datetime64[D]").astype(int) + 3) // 7


def rows_of(quarters: Array, rows: np.ndarray) -> Array:
    """These rows. In the day after the end, the last day repeats."""
    return quarters[np.where(rows < len(quarters), rows, rows - QUARTERS_A_DAY)]


def with_horizon(case: Case, values: ArrayLike, back: int = 0) -> Array:
    """The case's quarters and a horizon more, `back` rows earlier.

    Before the start nothing is known, which gives zeros.
    """
    known = np.asarray(values)
    rows = np.arange(case.quarters.start, case.quarters.stop + HORIZON) - back
    part = np.ascontiguousarray(rows_of(known, rows))
    part[rows < 0] = 0
    part.flags.writeable = False  # a controller cannot spoil what later steps see
    return part


def feeder_kw(profiles: ArrayLike, sizes_kw: ArrayLike) -> Array:
    """The sum of (steps, profiles). Unlike BLAS, this rounds alike for any layout in memory."""
    return np.asarray((np.ascontiguousarray(profiles) * np.asarray(sizes_kw)).sum(axis=-1))


def true_residual_kw(case: Case) -> Array:
    """Load minus generation, in each of the case's quarters."""
    return feeder_kw(case.feeder.profiles.to_numpy()[case.quarters], case.feeder.sizes_kw)


class ObservedControl:
    """Gives a controller each observation, and keeps its answer within the batteries' limits."""

    def __init__(
        self, case: Case, control: Control, measures: bool, draws: Sequence[pd.DataFrame] = ()
    ) -> None:
        """A controller that `measures` knows the present quarter exactly."""
        self._control, self._measures, self._site = control, measures, Site.of(case)
        self._sizes_kw = case.feeder.sizes_kw.to_numpy()
        self._truth = with_horizon(case, case.feeder.profiles)
        self._real_kw = true_residual_kw(case)
        self._times, self._weeks = list(case.index), week_numbers(case.index).tolist()
        self._peak_kw = 0.0
        prices = case.price_eur_kwh
        self._prices = None if prices is None else with_horizon(case, prices)
        self._min_kwh, self._top_kwh, self._power_kw = np.array(
            [[each.min_kwh, each.top_kwh, each.power_kw] for each in self._site.batteries]
        ).T
        drawn = [with_horizon(case, draw) for draw in draws]
        self._draws_kw = feeder_kw(drawn, self._sizes_kw) if drawn else None
        self.expected_kw: list[float] = []  # for each step so far, what was forecast for it

    def __call__(self, step: int, profiles: Array, stored_kwh: Array) -> Array:
        """Each battery's power, for the expected `profiles` of (horizon, profiles)."""
        ahead = slice(step, step + HORIZON)
        residual_kw = feeder_kw(profiles, self._sizes_kw)
        self.expected_kw.append(residual_kw[0])
        if self._measures:
            profiles = np.vstack([self._truth[step], profiles[1:]])
            residual_kw[0] = self._real_kw[step]
        if self._weeks[step] != self._weeks[step - 1]:
            self._peak_kw = 0.0
        observation = Observation(
            self._site,
            self._times[step],
            stored_kwh.copy(),
            residual_kw,
            profiles,
            residual_kw[None] if self._draws_kw is None else self._draws_kw[:, ahead],
            None if self._prices is None else self._prices[ahead],
            self._peak_kw,
        )
        power_kw = np.asarray(self._control(observation), float)
        if power_kw.shape != stored_kwh.shape or not np.isfinite(power_kw).all():
            raise InputError(
                f"The controller answered {power_kw} at {observation.time}. It must give a finite "
                f"power for each of the {len(stored_kwh)} batteries."
            )
        least_kw = (self._min_kwh - stored_kwh) / STEP_H
        most_kw = (self._top_kwh - stored_kwh) / STEP_H
        power_kw = power_kw.clip(least_kw, most_kw).clip(-self._power_kw, self._power_kw)
        self._peak_kw = max(self._peak_kw, self._real_kw[step] + power_kw.sum())
        return power_kw
