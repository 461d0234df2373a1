"""Plots of time series as one PNG file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from finestep.resamplers.core import atomic_path

from .plots import colours


@dataclass(frozen=True)
class Panel:
    title: str
    series: Mapping[str, pd.Series]
    steps: bool  # whether each value is held until the next


def write_picture(path: Path, title: str, rows: Sequence[Sequence[Panel]]) -> None:
    """Write a grid of panels whole or not at all. Users' text is never taken as TeX."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style: Any = {
        "text.parse_math": False,
        "date.converter": "concise",
        "agg.path.chunksize": 10_000,
    }
    with rc_context(style), atomic_path(path) as scratch:
        figure = Figure(figsize=(13, 0.6 + 2.8 * len(rows)), layout="constrained")
        figure.suptitle(title)
        grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
        for axes, panel in zip(grid.flat, (p for row in rows for p in row), strict=True):
            palette = colours(list(panel.series))
            for name, values in panel.series.items():
                axes.plot(
                    values.tz_localize(None),
                    label=name,
                    color=palette[name],
                    linewidth=1,
                    drawstyle="steps-post" if panel.steps else "default",
                )
            axes.set_title(panel.title, loc="left", fontsize=10)
            axes.spines[["top", "right"]].set_visible(False)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
        figure.savefig(scratch, format="png", dpi=110)
