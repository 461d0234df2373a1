"""What a controller knows: the site once, and an observation every quarter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from finestep.adapters.grid.feeder import Feeder
from finestep.mpc import Battery
from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from .case import Case

HORIZON, STEP_H = 96, 0.25


@dataclass(frozen=True)
class Site:
    batteries: list[Battery]
    feeder: Feeder  # its profiles have names and no rows

    @classmethod
    def of(cls, case: Case) -> "Site":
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

    profiles: pd.DataFrame
    persistence: bool = False  # it expects yesterday again
    measures: bool = False  # it knows the present quarter exactly
    draws: Sequence[pd.DataFrame] = ()


def week_numbers(index: pd.DatetimeIndex) -> Array:
    """Weeks begin on Monday at local midnight."""
    return (index.tz_localize(None).to_numpy("datetime64[D]").astype(int) + 3) // 7


def with_horizon(case: Case, values: ArrayLike, back: int = 0) -> Array:
    """The case's quarters and a horizon more. Beyond either end, the nearest day repeats."""
    known = np.asarray(values)
    rows = np.arange(case.quarters.start, case.quarters.stop + HORIZON) - back
    part = known[rows + HORIZON * (rows < 0) - HORIZON * (rows >= len(known))]
    part.flags.writeable = False  # a controller cannot spoil what later steps see
    return part


class ObservedControl:
    """Gives a controller each observation, and keeps its answer within the batteries' limits."""

    def __init__(self, case: Case, control: Control, forecast: ProfileForecast | None) -> None:
        """Without an `forecast`, the forecasts come in with each step."""
        self._control, self._site = control, Site.of(case)
        self._sizes_kw = sizes_kw = case.feeder.sizes_kw.to_numpy()
        self._truth = with_horizon(case, case.feeder.profiles)
        self._real_kw = self._truth @ sizes_kw
        self._times, self._weeks, self._peak_kw = list(case.index), week_numbers(case.index), 0.0
        prices = case.price_eur_kwh
        self._prices = None if prices is None else with_horizon(case, prices)
        self._min_kwh, self._top_kwh, self._power_kw = np.array(
            [[each.min_kwh, each.top_kwh, each.power_kw] for each in self._site.batteries]
        ).T
        self._forecast, self._draws_kw = forecast, None
        if forecast is not None:
            self._expected = with_horizon(case, forecast.profiles, HORIZON * forecast.persistence)
            if forecast.draws:
                self._draws_kw = np.array(
                    [with_horizon(case, d) @ sizes_kw for d in forecast.draws]
                )

    def __call__(self, step: int, profiles: Array, stored_kwh: Array) -> Array:
        ahead = slice(step, step + HORIZON)
        if self._forecast is not None:
            profiles = self._expected[ahead]
            if self._forecast.measures:
                profiles = np.vstack([self._truth[step], profiles[1:]])
        if self._weeks[step] != self._weeks[step - 1]:
            self._peak_kw = 0.0
        residual_kw = profiles @ self._sizes_kw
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
        power_kw = np.maximum(power_kw, (self._min_kwh - stored_kwh) / STEP_H)
        power_kw = np.minimum(power_kw, (self._top_kwh - stored_kwh) / STEP_H)
        power_kw = np.minimum(np.maximum(power_kw, -self._power_kw), self._power_kw)
        self._peak_kw = max(self._peak_kw, self._real_kw[step] + power_kw.sum())
        return power_kw
