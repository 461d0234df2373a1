"""Forecasts of the coarse values, issued every midnight from the past alone."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from finestep.resamplers import InputError

from .case import QUARTERS_A_DAY
from .user_code import UserCode, seed_globals

# From all coarse values so far, those for the stamps of today and tomorrow.
Forecaster = Callable[[pd.DataFrame, pd.DatetimeIndex], ArrayLike]

# What a controller knows under each.
FORECASTS = {
    "perfect": "the true means of the next 24 hours",
    "persistence": "only the past, and expects the last 24 hours again",
    "day-ahead": "only the past, from which each midnight's forecast is made (without weather)",
}
ISSUED_DAYS = 2  # so that the last quarter of a day still has a whole day ahead
_REMEMBERED_DAYS, _HALF_LIFE_DAYS = 28, 5.0
_SAME_WEEKDAY = 2.0  # the weight of a past day that is of the same weekday


def knowledge(forecast: str) -> str:
    """What a controller knows under this forecast, to follow the words "it knows"."""
    return FORECASTS.get(forecast, f"only the past, from which {forecast} makes a daily forecast")


def day_ahead(past: pd.DataFrame, ahead: pd.DatetimeIndex) -> np.ndarray:
    """The mean of the last weeks at the same time of day. Recent days count most."""
    per_day = len(ahead) // ISSUED_DAYS
    days = past.to_numpy()[-_REMEMBERED_DAYS * per_day :].reshape(-1, per_day, past.shape[1])
    known = ~np.isnan(days)
    forecasts = []
    for lead in range(ISSUED_DAYS):
        age = np.arange(len(days), 0, -1) + lead
        weights = 0.5 ** (age / _HALF_LIFE_DAYS) * np.where(age % 7 == 0, _SAME_WEEKDAY, 1.0)
        weights = weights[:, None, None] * known
        forecasts.append((weights * np.nan_to_num(days)).sum(0) / weights.sum(0).clip(1e-12))
    return np.vstack(forecasts)


def days_of(spans: Iterable[range]) -> list[int]:
    """The days, counted from the profiles' first, at whose start these quarters' forecasts come."""
    return sorted({quarter // QUARTERS_A_DAY for span in spans for quarter in span})


def issue_forecasts(
    coarse: pd.DataFrame, own: UserCode | None, days: Iterable[int]
) -> dict[int, pd.DataFrame]:
    """By day, the user's forecast or else `day_ahead`. Without any past, the forecast is zero."""
    seed_globals(0)
    item = day_ahead if own is None else own.fresh()
    forecaster: Forecaster = item() if isinstance(item, type) else item
    per_day = pd.Timedelta(days=1) // pd.Timedelta(coarse.index.freq)
    issued = {}
    for day in days:
        past = coarse.iloc[: day * per_day]
        ahead = pd.date_range(
            coarse.index[len(past)], periods=ISSUED_DAYS * per_day, freq=coarse.index.freq
        )
        given = forecaster(past.copy(), ahead) if day else np.zeros((len(ahead), past.shape[1]))
        values = checked_answer("forecast", given, ahead, coarse.columns)
        issued[day] = pd.DataFrame(values, ahead, coarse.columns)
    return issued


def checked_answer(what: str, given: Any, index: pd.DatetimeIndex, columns: pd.Index) -> np.ndarray:
    """What a user's method or forecast has returned, as numbers for these rows and columns."""
    if np.shape(given) != (len(index), len(columns)):
        raise InputError(
            f"The {what} gave the shape {np.shape(given)}, not {len(index), len(columns)}. It must "
            f"give each profile a value for every step from {index[0]} to {index[-1]}."
        )
    if isinstance(given, pd.DataFrame):
        if isinstance(given.index, pd.DatetimeIndex):
            given = given.reindex(index)
        if set(given.columns) == set(columns):
            given = given[columns]
    values = np.asarray(given, float)
    if not np.isfinite(values).all():
        raise InputError(
            f"The {what} left a step without a finite value. Its stamps must mark the starts of "
            f"the steps from {index[0]} on, and it must cope with a short past."
        )
    return values
