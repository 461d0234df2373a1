"""The options that may differ from column to column: kind, label, bounds and groups."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..core.errors import InputError, check_choice
from ..core.kinds import KINDS, LABELS, SAMPLED, check_meter, count_meter_changes
from ..core.task import Array
from .frames import Table, title

ByColumn = str | Mapping[Any, str]
Bound = Sequence[float | None] | None
Bounds = Bound | Mapping[Any, Bound]
Groups = Literal[False] | str | Mapping[Any, Any] | Iterable[Any] | None


@dataclass(frozen=True)
class Columns:
    """The columns of a table that share a kind and a label, and so run as one batch."""

    kind: str
    label: str
    rows: list[int]  # in the table's values

    @property
    def own_label(self) -> str:
        """How their own stamps are read. A sample has no interval, and starts the next one."""
        return "start" if self.kind in SAMPLED else self.label

    @property
    def guide_label(self) -> str:
        """How the stamps of guides are read. A meter's use is guided by intervals."""
        return self.label if self.kind == "cumulative" else self.own_label


def by_column(option: Any, names: Sequence[Hashable], what: str, default: Any) -> list[Any]:
    """One value of an option for each column."""
    if not isinstance(option, Mapping):
        return [option] * len(names)
    _check_columns(option, names, what)
    return [option.get(name, default) for name in names]


def batches_of(names: Sequence[Hashable], kind: ByColumn, label: ByColumn) -> list[Columns]:
    """The columns of each pair of kind and label."""
    rows_by_pair: dict[tuple[str, str], list[int]] = {}
    kinds = by_column(kind, names, "kind", "mean")
    labels = by_column(label, names, "label", "start")
    for row, (its_kind, its_label) in enumerate(zip(kinds, labels, strict=True)):
        check_choice("kind", its_kind, KINDS)
        check_choice("label", its_label, LABELS)
        key = its_kind, Columns(its_kind, its_label, []).guide_label
        rows_by_pair.setdefault(key, []).append(row)
    return [Columns(*pair, rows) for pair, rows in rows_by_pair.items()]


def check_meters(table: Table, columns: Columns) -> None:
    """Refuse a column that is said to be a meter's readings, and is not."""
    if columns.kind != "cumulative":
        return
    for row in columns.rows:
        known = table.values[row, ~np.isnan(table.values[row])]
        check_meter(title(table.names[row]), *count_meter_changes(known[:-1], known[1:]))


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
    """Each column's group. None leaves it to the values, and False is for a column in no group.

    `groups` is one name for all columns, a list of columns, a list of such lists, or a mapping
    from column to group or from group to its columns.
    """

    def is_list(item: object) -> bool:
        return pd.api.types.is_list_like(item) and not (isinstance(item, tuple) and item in names)

    if groups is None or groups is False or isinstance(groups, str):
        return [groups] * len(names)
    if not pd.api.types.is_list_like(groups):
        raise InputError(f"`groups` is {groups!r}. Give lists of columns, or False for none.")
    if not isinstance(groups, Mapping):
        items = list(groups)
        lists = items if all(map(is_list, items)) else [items]
        groups = {"+".join(sorted(map(str, members))): list(members) for members in lists}
    if all(map(is_list, groups.values())):
        groups = {name: group for group, members in groups.items() for name in members}
    if len(names) == 1 and names[0] in groups:  # members may come one by one, in a loop
        return [groups[names[0]]]
    return by_column(groups, names, "groups", False)


def _check_columns(named: Iterable[Any], names: Sequence[Hashable], what: str) -> None:
    known = set(names)
    if unknown := [name for name in named if name not in known]:
        raise InputError(
            f"`{what}` names {unknown[0]!r}, which is not a column. "
            f"The columns are: {', '.join(map(repr, names[:20]))}."
        )
