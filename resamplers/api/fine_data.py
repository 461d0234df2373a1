"""Guides and measured fine values, laid beside the data that they belong to."""

from typing import Any

import pandas as pd

from ..core.errors import InputError
from ..core.task import Array
from ..timeseries.frames import Table
from ..timeseries.split import Split
from .downsample import downsample

type Guides = pd.Series | pd.DataFrame | None


def gather_guides(guides: Guides, split: Split) -> Array:
    """Guides as (guides, intervals, factor). They are stamped like the split's columns."""
    columns = split.columns
    kind = "mean" if columns.kind == "cumulative" else columns.kind
    return gather_fine(guides, split, kind, columns.guide_label, "guides")


def gather_fine(fine: Any, split: Split, kind: str, label: str, what: str) -> Array:
    """Fine data as (series, intervals, factor). Finer data is averaged to the step first."""
    table = Table.of(fine, what=what)
    if table.step.ns > split.step.ns:
        raise InputError(
            f"`{what}` has a step of {table.step}, and must be as fine as {split.step}. "
            "Give finer data, or choose a coarser `to`."
        )
    if table.step.ns < split.step.ns:
        table = Table.of(downsample(fine, str(split.step), kind=kind, label=label), split.step)
    return split.gather(table, label, what)
