"""Between pandas and the arrays that the methods see."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .clock import UNITS_NS, Step, StepLike, check_size, place, to_index
from .contract import KINDS, LABELS, SAMPLED
from .errors import InputError, check_choice
from .task import Array

Data = TypeVar("Data", pd.Series, pd.DataFrame)
ByColumn = str | Mapping[Any, str]
Bound = Sequence[float | None] | None
Bounds = Bound | Mapping[Any, Bound]
Groups = str | Mapping[Any, Any] | Iterable[Any] | None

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
    def of(cls, data: Any, step: StepLike | Step | None = None, what: str = "data") -> "Table":
        if not isinstance(data, pd.Series | pd.DataFrame):
            raise InputError(
                f"`{what}` is a {type(data).__name__}. "
                "Give a pandas Series or DataFrame with a DatetimeIndex."
            )
        names = [data.name] if isinstance(data, pd.Series) else list(data.columns)
        if not names:
            raise InputError(f"`{what}` has no columns. Select at least one.")
        found, stamps, rows = place(data.index, step)
        check_size(len(stamps) * len(names), f"`{what}` at its step of {found}")
        values = _numbers(data, names)
        if len(rows) < len(stamps):
            given, values = values, np.full((len(names), len(stamps)), np.nan)
            values[:, rows] = given
        return cls(values, names, stamps, found, data.index.tz)

    def edges(self, label: str) -> Array:
        """The edges of the intervals that the stamps label."""
        if label == "end":
            before = self.step.stamps(int(self.stamps[0]), -1, 0, self.zone)
            return np.concatenate([before, self.stamps])
        after = self.step.stamps(int(self.stamps[-1]), 1, 2, self.zone)
        return np.concatenate([self.stamps, after])

    def when(self, stamp: int) -> pd.Timestamp:
        return to_index(np.array([stamp]), self.zone)[0]


@dataclass(frozen=True)
class Piece:
    """The result for some of a table's series."""

    rows: list[int]
    stamps: Array
    values: Array


def assemble(like: Data, pieces: Sequence[Piece], step: Step) -> Data:
    """The pieces on one index, with the type, names and zone of `like`."""
    stamps, values = pieces[0].stamps, pieces[0].values
    if len(pieces) > 1:
        stamps = np.unique(np.concatenate([piece.stamps for piece in pieces]))
        values = np.full((sum(len(piece.rows) for piece in pieces), len(stamps)), np.nan)
        for piece in pieces:
            values[np.array(piece.rows)[:, None], np.searchsorted(stamps, piece.stamps)] = (
                piece.values
            )
    given = like.index
    unit = "ns" if step.ns % UNITS_NS[given.unit] else given.unit
    if len(stamps) and not step.months:
        # A regular index says so, which keeps the step of a result that has one row.
        first = pd.Timestamp(stamps[0], tz=given.tz)
        index = pd.date_range(first, None, len(stamps), step.offset, name=given.name, unit=unit)
    else:
        index = to_index(stamps, given.tz).rename(given.name).as_unit(unit)
    if isinstance(like, pd.Series):
        return pd.Series(values[0], index, name=like.name, copy=False)
    return pd.DataFrame(values.T, index, like.columns, copy=False)


def by_column(option: Any, names: Sequence[Hashable], what: str, default: Any) -> list[Any]:
    """One value of an option for each column."""
    if not isinstance(option, Mapping):
        return [option] * len(names)
    _check_columns(option, names, what)
    return [option.get(name, default) for name in names]


def split_by_kind(
    names: Sequence[Hashable], kind: ByColumn, label: ByColumn
) -> dict[tuple[str, str], list[int]]:
    """The columns of each pair of kind and label. A sample has no interval to label."""
    batches: dict[tuple[str, str], list[int]] = {}
    kinds = by_column(kind, names, "kind", "mean")
    labels = by_column(label, names, "label", "start")
    for row, (its_kind, its_label) in enumerate(zip(kinds, labels, strict=True)):
        check_choice("kind", its_kind, KINDS)
        check_choice("label", its_label, LABELS)
        key = (its_kind, "start" if its_kind in SAMPLED else its_label)
        batches.setdefault(key, []).append(row)
    return batches


def parse_bound(bound: Bound) -> tuple[float, float]:
    advice = "Give (low, high) with low <= high, and None for an open side."
    try:
        low, high = (None, None) if bound is None else bound
        pair = (-np.inf if low is None else float(low), np.inf if high is None else float(high))
    except (TypeError, ValueError) as error:
        raise InputError(f"{bound!r} are not bounds. {advice}") from error
    if not pair[0] <= pair[1]:
        raise InputError(f"{bound!r} are not bounds. {advice}")
    return pair


def parse_bounds(bounds: Bounds, names: Sequence[Hashable]) -> Array:
    return np.array([parse_bound(bound) for bound in by_column(bounds, names, "bounds", None)])


def parse_groups(groups: Groups, names: Sequence[Hashable]) -> list[object]:
    """Each column's group, or None.

    `groups` is one name for all columns, a list of columns, a list of such lists, or a mapping
    from column to group or from group to its columns.
    """

    def is_list(item: object) -> bool:
        return pd.api.types.is_list_like(item) and not (isinstance(item, tuple) and item in names)

    if groups is None or isinstance(groups, str):
        return [groups] * len(names)
    if not isinstance(groups, Mapping):
        items = list(groups)
        lists = items if all(map(is_list, items)) else [items]
        groups = {"+".join(sorted(map(str, members))): list(members) for members in lists}
    if all(map(is_list, groups.values())):
        groups = {name: group for group, members in groups.items() for name in members}
    if len(names) == 1 and names[0] in groups:  # members may come one by one, in a loop
        return [groups[names[0]]]
    return by_column(groups, names, "groups", None)


def _check_columns(named: Iterable[Any], names: Sequence[Hashable], what: str) -> None:
    known = set(names)
    if unknown := [name for name in named if name not in known]:
        raise InputError(
            f"`{what}` names {unknown[0]!r}, which is not a column. "
            f"The columns are: {', '.join(map(repr, names[:20]))}."
        )


def _numbers(data: pd.Series | pd.DataFrame, names: Sequence[Hashable]) -> Array:
    frame = data.to_frame() if isinstance(data, pd.Series) else data
    for column, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind not in "fiub":
            cells = frame.iloc[:, column].astype(object)
            numbers = pd.to_numeric(cells.astype(str), errors="coerce")
            if (bad := cells[numbers.isna() & cells.notna()]).size:
                raise InputError(
                    f"{title(names[column])} has the text {bad.iloc[0]!r} at {bad.index[0]}, not "
                    "a number. Correct it, make it NaN, or leave the column out."
                )
    values = _by_series(frame.to_numpy(float, na_value=np.nan))
    if np.fmax.reduce(values, None) > LARGEST or np.fmin.reduce(values, None) < -LARGEST:
        column, row = np.argwhere(np.abs(values) > LARGEST)[0]
        raise InputError(
            f"{title(names[column])} is {values[column, row]} at {frame.index[row]}, which is "
            "infinite or no real reading. Correct it, or make it NaN."
        )
    return values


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
