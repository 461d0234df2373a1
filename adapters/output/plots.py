"""Plots in one style."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
from markupsafe import escape

TRUTH_COLOUR = "#1b1b1b"
# Okabe and Ito's palette, which people with colour blindness can tell apart.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7f00", "#888888")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_LIMIT_COLOUR = "#c00000"


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each name, to share between the plots of one page."""
    others = [name for name in names if name != "truth"]
    return {"truth": TRUTH_COLOUR} | {n: _PALETTE[i % len(_PALETTE)] for i, n in enumerate(others)}


def blank(y_title: str, x_title: str = "") -> go.Figure:
    layout = {
        "template": "none",
        "height": 350,
        "margin": {"l": 64, "r": 36, "t": 36, "b": 48},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "modebar": {"orientation": "v"},
        "font": {"family": "system-ui, sans-serif", "size": 13},
        "xaxis": {"title": {"text": str(escape(x_title))}, "zeroline": False, "automargin": True},
        "yaxis": {"title": {"text": str(escape(y_title))}, "zerolinecolor": "#bbb"},
    }
    return go.Figure(layout=layout)


def lines(
    series: Mapping[str, pd.Series],
    y_title: str,
    *,
    x_title: str = "",
    shown: Sequence[str] | None = None,
    steps: bool = False,
    dashed: bool = False,
) -> go.Figure:
    """One line for each series. Those not `shown` wait in the legend; `steps` holds each value.

    With `dashed`, lines also differ in their pattern, which tells apart those that overlap.
    """
    figure = blank(y_title, x_title)
    palette = colours(list(series))
    for number, (name, values) in enumerate(series.items()):
        # plotly has no time zones, and would draw the offsets as given.
        x = values.index.tz_localize(None) if getattr(values.index, "tz", None) else values.index
        figure.add_scatter(
            x=x,
            y=values.to_numpy("float32"),
            name=str(escape(name)),
            mode="lines",
            line={
                "color": palette[name],
                "dash": _DASHES[number % len(_DASHES) if dashed else 0],
                "width": 2 if dashed and name == "truth" else 1.4,
                "shape": "hv" if steps else "linear",
            },
            visible=True if shown is None or name in shown else "legendonly",
        )
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=".4~g")


def intervals(
    middle: pd.Series, low: pd.Series, high: pd.Series, y_title: str, x_title: str = ""
) -> go.Figure:
    """One point with its interval for each label of the series' index."""
    figure = blank(y_title, x_title)
    figure.add_scatter(
        x=[str(escape(name)) for name in middle.index],
        y=middle,
        error_y={"array": high - middle, "arrayminus": middle - low},
        mode="markers",
        marker={"color": _PALETTE[0], "size": 9},
    )
    return figure.update_xaxes(type="category")


def bars(table: pd.DataFrame, y_title: str, x_title: str = "") -> go.Figure:
    """For each row of the table, a bar for each of its columns."""
    figure, palette = blank(y_title, x_title), colours(list(table))
    for name, values in table.items():
        labels = [str(escape(label)) for label in table.index]
        figure.add_bar(x=labels, y=values, name=str(escape(name)), marker_color=palette[name])
    return figure.update_xaxes(type="category")


def with_limit(figure: go.Figure, value: float) -> go.Figure:
    """The figure with a line at a limit, which also stands in its legend."""
    line = {"color": _LIMIT_COLOUR, "width": 1}
    return figure.add_shape(
        type="line", xref="paper", x0=0, x1=1, y0=value, y1=value, line=line,
        name="limit", showlegend=True,
    )  # fmt: skip


def same_scale(figures: list[go.Figure], *included: float) -> list[go.Figure]:
    """The figures with one range of y, which has the `included` values, to compare by eye."""
    values = [trace.y for figure in figures for trace in figure.data]
    values += [[value] for value in included]
    low, high = min(map(min, values)), max(map(max, values))
    margin = 0.05 * (high - low)
    return [figure.update_yaxes(range=[low - margin, high + margin]) for figure in figures]
