"""Distributions side by side."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
from markupsafe import escape
from numpy.typing import ArrayLike

from .plots import blank, colours

_QUANTILES = np.linspace(0, 1, 401)  # stand for a sample of any size, and keep the page small


def violins(samples: Mapping[str, ArrayLike], y_title: str) -> go.Figure:
    """One violin for each sample."""
    figure, colour = blank(y_title), colours(["all"])["all"]
    for name, sample in samples.items():
        figure.add_violin(
            y=np.nanquantile(np.asarray(sample, float), _QUANTILES).astype("float32"),
            name=str(escape(name)),
            line={"color": colour, "width": 1},
            points=False,
            spanmode="hard",
        )
    return figure.update_layout(showlegend=False, xaxis_type="category")
