"""The report's plots: the feeder, duration curves, and the causes of the miss."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import escape
from plotly.colors import sample_colorscale

from ..output.plots import TRUTH_COLOUR, blank, colours
from .parts import LOADING
from .result import Result
from .wording import FIGURE_NAMES, coarse_name, fine_name
from .year import curve_hours

_SCALE = [[0, "#f3d9a4"], [0.5, "#e0641f"], [1, "#5c0a14"]]
_SHADES = 12  # plotly gives a line one colour, so branches are drawn in groups
_GREY, _BLUE, _PALE_BLUE = "#b8b8b8", "#0072b2", "rgba(0, 114, 178, 0.2)"


def loading_map(result: Result, risks: pd.DataFrame) -> go.Figure:
    """Each branch in the colour of the loading that is missed. `risks` get a ring."""
    rows = result.extremes[result.extremes.figure == LOADING]
    links = result.grid.links.merge(rows.reset_index(names="row"), on=["element", "index"])
    most = max(links.miss.max(), 1e-3)
    figure = _feeder(result)
    shades = (links.miss.clip(lower=0) / most * _SHADES).round() / _SHADES
    for shade, group in links[~links.is_open].groupby(shades):
        line = {"color": sample_colorscale(_SCALE, shade)[0], "width": 3.5}
        figure.add_scatter(**_segments(result, group), line=line)
    first, second = (result.grid.places.loc[links[end]].to_numpy() for end in ("first", "second"))
    is_line = links.element == "line"
    marker = {"size": np.where(is_line, 4, 14), "symbol": np.where(is_line, "circle", "diamond")}
    title = "loading that is missed, in percentage points"
    marked = links.set_index("row")
    return _with_markers(figure, (first + second) / 2, marked, risks, marker, title, 1)


def voltage_map(result: Result, risks: pd.DataFrame) -> go.Figure:
    """Each bus in the colour of the larger miss of its two extremes. `risks` get a ring."""
    rows = result.extremes[result.extremes.element == "bus"]
    rows = rows.assign(at_risk=rows.index.isin(risks.index)).sort_values(["at_risk", "miss"])
    rows = rows.drop_duplicates("index", keep="last")
    places = result.grid.places.loc[rows["index"]].to_numpy()
    title = "voltage that is missed, in pu"
    return _with_markers(_feeder(result), places, rows, risks, {"size": 9}, title, 4)


def duration_curve(result: Result, row: int) -> go.Figure:
    """For how many hours a row of `Result.live` passes each level."""
    watched, place, draws = result.live.loc[row], result.live.index.get_loc(row), result.draws
    fine_h = pd.Timedelta(result.fine_times.freq) / pd.Timedelta("1h")
    hours = curve_hours(fine_h, fine_h * len(result.fine_times))
    figure = blank(FIGURE_NAMES[watched.figure], "hours for which it is reached or passed")

    def add(name: str, curves: np.ndarray, **style: object) -> None:
        y = watched.sign * curves[place]
        figure.add_scatter(x=hours, y=y, name=name, mode="lines", **style)

    edge = {"line": {"width": 0}, "legendgroup": "range"}
    add("mildest draw", draws.lowest_curve, showlegend=False, **edge)
    add("all draws", draws.highest_curve, fill="tonexty", fillcolor=_PALE_BLUE, **edge)
    add(f"mean at {fine_name(result)}", draws.mean_curve, line={"color": _BLUE})
    add(coarse_name(result), result.hourly.curve, line={"color": "#e69f00"})
    if result.truth:
        add("truth", result.truth.curve, line={"color": TRUTH_COLOUR, "width": 1.4})
    # A limit that is far off would flatten the curves.
    reached = draws.highest_curve[place]
    if watched.sign * watched.limit < reached[0] + (reached[0] - np.nanmin(reached)):
        limit = {"color": "#c00", "dash": "dash", "width": 1}
        figure.add_hline(watched.limit, line=limit, annotation_text="limit")
    figure.update_xaxes(type="log", tickvals=[0.1, 0.25, 1, 3, 10, 30, 100])
    figure.update_yaxes(automargin=True, title_standoff=8)
    title = {"text": str(escape(watched["name"])), "font": {"size": 14}, "y": 0.92}
    return figure.update_layout(
        title=title, margin_t=96, hovermode="x unified", legend_traceorder="normal", height=380
    )


def cause_bars(shares_percent: pd.DataFrame) -> go.Figure:
    """A bar for each row, split by its columns."""
    figure, palette = blank("", "share of the miss in %"), colours(list(shares_percent))
    labels = [str(escape(label)) for label in shares_percent.index]
    for kind, shares in shares_percent.items():
        figure.add_bar(x=shares, y=labels, name=kind, orientation="h", marker_color=palette[kind])
    figure.update_yaxes(autorange="reversed", automargin=True, type="category", ticksuffix=" ")
    return figure.update_layout(
        barmode="stack",
        showlegend=True,
        legend_traceorder="normal",
        xaxis_hoverformat=".0f",
        height=140 + 40 * len(labels),
    )


def _feeder(result: Result) -> go.Figure:
    """All links in grey, and dotted where they are open."""
    figure, links = blank(""), result.grid.links
    for is_open, group in links.groupby("is_open"):
        line = {"color": _GREY, "width": 1.2, "dash": "dot" if is_open else "solid"}
        figure.add_scatter(**_segments(result, group), line=line)
    figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")
    margin = {"l": 8, "r": 8, "t": 8, "b": 8}
    return figure.update_layout(showlegend=False, height=520, margin=margin)


def _segments(result: Result, links: pd.DataFrame) -> dict[str, object]:
    ends = [result.grid.places.loc[links[end]].to_numpy() for end in ("first", "second")]
    x, y = np.stack([*ends, np.full_like(ends[0], np.nan)], axis=1).reshape(-1, 2).T
    return {"x": x, "y": y, "mode": "lines", "hoverinfo": "skip"}


def _with_markers(
    figure: go.Figure,
    places: np.ndarray,
    rows: pd.DataFrame,
    risks: pd.DataFrame,
    marker: dict[str, Any],
    title: str,
    digits: int,
) -> go.Figure:
    """A marker at each of `places`, which tells its row's figures when it is pointed at."""
    texts = [
        f"{escape(row.name)}<br>{FIGURE_NAMES[row.figure]}: {row.hourly:.{digits}f} becomes "
        f"{row.median:.{digits}f} ({row.low:.{digits}f} to {row.high:.{digits}f})"
        for row in rows.itertuples()
    ]
    bar = {"orientation": "h", "y": 0, "yanchor": "top", "thickness": 12, "len": 0.8}
    marker = marker | {
        "color": rows.miss,
        "colorscale": _SCALE,
        "cmin": 0,
        "line": {"width": 0},
        "cmax": max(rows.miss.max(), 10.0**-digits),
        "colorbar": bar | {"title": {"text": title, "side": "bottom"}, "outlinewidth": 0},
    }
    x, y = places.T
    figure.add_scatter(x=x, y=y, mode="markers", marker=marker, hovertext=texts, hoverinfo="text")
    ringed = rows.index.isin(risks.index)
    ring = {"symbol": "circle-open", "size": 20, "color": _BLUE, "line": {"width": 2}}
    return figure.add_scatter(
        x=x[ringed], y=y[ringed], mode="markers", marker=ring, hoverinfo="skip"
    )
