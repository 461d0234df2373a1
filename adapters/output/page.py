"""A report as one HTML file that needs no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from finestep.resamplers.core import atomic_path

from .tables import format_cell

# By default each plot has a button that uploads its data to Plotly's cloud.
_PLOT_CONFIG = {"displaylogo": False, "showSendToCloud": False}


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    figures: Sequence[go.Figure] = ()  # side by side where the window is wide enough
    terms: Mapping[str, str] = field(default_factory=dict)  # explained below the table


def write_page(path: Path, title: str, finding: str, sections: Sequence[Section]) -> None:
    """Write the page whole or not at all. All text is escaped. Lines part the `finding`."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.jinja")
    page = template.render(
        title=title,
        finding=finding,
        sections=sections,
        plotly_js=get_plotlyjs(),
        plot_config=_PLOT_CONFIG,
        format_cell=format_cell,
    )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
