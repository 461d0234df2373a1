"""From pandas to the checked arrays that the methods see."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.task import Array
from .clock import Step, StepLike, check_size, place, to_index
from .spacing import check_one_step

Data = TypeVar("Data", pd.Series, pd.DataFrame)

LARGEST = 1e30  # powers of values must stay finite
_TURNED_ROWS = 256


@dataclass(frozen=True)
class Table:
    """Checked data on a gapless clock."""

    values: Array  # (series, stamps); NaN where missing
    names: list[Hashable]
    stamps: Array
    step: Step
    zone: tzinfo | None

    @classmethod
    def of(cls, data: Any, step: StepLike | Step | None = None, what: str = "data") -> Table:
        names = names_of(data, what)
        found, stamps, rows = place(data.index, step)
        if step is None and len(rows) < len(stamps):
            check_one_step(data.index)
        check_size(len(stamps) * len(names), f"`{what}` at its step of {found}")
        values = numbers_of(data, names)
        if len(rows) < len(stamps):
            given, values = values, np.full((len(names), len(stamps)), np.nan)
            values[:, rows] = given
        return cls(values, names, stamps, found, data.index.tz)

    def edges(self, label: str) -> Array:
        """The edges of the intervals that the stamps label."""
        if label == "middle":
            first = self.step.half_step_from(int(self.stamps[0]), -1, self.zone)
            return self.step.stamps(first, 0, len(self.stamps) + 1, self.zone)
        if label == "end":
            before = self.step.stamps(int(self.stamps[0]), -1, 0, self.zone)
            return np.concatenate([before, self.stamps])
        after = self.step.stamps(int(self.stamps[-1]), 1, 2, self.zone)
        return np.concatenate([self.stamps, after])

    def when(self, stamp: int) -> pd.Timestamp:
        return to_index(np.array([stamp]), self.zone)[0]


def names_of(data: Any, what: str = "data") -> list[Hashable]:
    """The columns of a Series or DataFrame. Anything else is refused."""
    if not isinstance(data, pd.Series | pd.DataFrame):
        raise InputError(
            f"`{what}` is a {type(data).__name__}. "
            "Give a pandas Series or DataFrame with a DatetimeIndex."
        )
    names = [data.name] if isinstance(data, pd.Series) else list(data.columns)
    if not names:
        raise InputError(f"`{what}` has no columns. Select at least one.")
    return names


def numbers_of(data: pd.Series | pd.DataFrame, names: Sequence[Hashable]) -> Array:
    """The values as (series, rows). Text and infinities are refused."""
    values = data.to_numpy()
    if values.dtype.kind not in "fiub":
        _refuse_text(pd.DataFrame(data), names)
        values = pd.DataFrame(data).to_numpy(float, na_value=np.nan)
    values = _by_series(values.astype(float, copy=False).reshape(len(data), len(names)))
    if np.fmax.reduce(values, None) > LARGEST or np.fmin.reduce(values, None) < -LARGEST:
        column, row = np.argwhere(np.abs(values) > LARGEST)[0]
        raise InputError(
            f"{title(names[column])} is {values[column, row]} at {data.index[row]}, which is "
            "infinite or no real reading. Correct it, or make it NaN."
        )
    return values


def _refuse_text(frame: pd.DataFrame, names: Sequence[Hashable]) -> None:
    for column, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind not in "fiub":
            cells = frame.iloc[:, column].astype(object)
            numbers = pd.to_numeric(cells.astype(str), errors="coerce")
            if (bad := cells[numbers.isna() & cells.notna()]).size:
                raise InputError(
                    f"{title(names[column])} has the text {bad.iloc[0]!r} at {bad.index[0]}, not "
                    "a number. Correct it, make it NaN, or leave the column out."
                )


def _by_series(rows: Array) -> Array:
    """`rows.T` with each series in one run of memory. Turned by parts, it stays in the cache."""
    if rows.flags.f_contiguous:
        return rows.T
    values = np.empty(rows.shape[::-1])
    for top in range(0, len(rows), _TURNED_ROWS):
        values[:, top : top + _TURNED_ROWS] = rows[top : top + _TURNED_ROWS].T
    return values


def title(name: Hashable) -> str:
    return "The series" if name is None else f"Column {name!r}"
