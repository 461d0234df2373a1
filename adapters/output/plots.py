"""Plots in one style."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
from markupsafe import escape

TRUTH_COLOUR = "#1b1b1b"
# Okabe and Ito's palette, which people with colour blindness can tell apart.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7f00", "#888888")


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
        "xaxis": {"title": {"text": str(escape(x_title))}, "zeroline": False},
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
) -> go.Figure:
    """One line for each series. Those not `shown` wait in the legend; `steps` holds each value."""
    figure = blank(y_title, x_title)
    palette = colours(list(series))
    for name, values in series.items():
        # plotly has no time zones, and would draw the offsets as given.
        x = values.index.tz_localize(None) if getattr(values.index, "tz", None) else values.index
        figure.add_scatter(
            x=x,
            y=values.to_numpy("float32"),
            name=str(escape(name)),
            mode="lines",
            line={"color": palette[name], "width": 1.4, "shape": "hv" if steps else "linear"},
            visible=True if shown is None or name in shown else "legendonly",
        )
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=".4~g")


def points(x: pd.Series, y: pd.Series, x_title: str, y_title: str) -> go.Figure:
    """One point for each label of the two series' index."""
    figure = blank(y_title, x_title)
    palette = colours(list(x.index))
    for name in x.index:
        marker = {"color": palette[name], "size": 12, "opacity": 0.85}
        figure.add_scatter(
            x=[x[name]], y=[y[name]], name=str(escape(name)), mode="markers", marker=marker
        )
    return figure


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


def same_scale(figures: list[go.Figure]) -> list[go.Figure]:
    """The figures with one range of y, so that they can be compared by eye."""
    values = [trace.y for figure in figures for trace in figure.data]
    low, high = min(map(min, values)), max(map(max, values))
    margin = 0.05 * (high - low)
    return [figure.update_yaxes(range=[low - margin, high + margin]) for figure in figures]
