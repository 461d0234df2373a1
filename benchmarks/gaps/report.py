"""The gap tables with the paper's figures, as one page."""

from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.plots import blank, colours, lines

SPECTRUM_BANDS = 200


def write_report(
    path: Path, tables: dict[str, pd.DataFrame], amplitudes: pd.DataFrame, points: pd.DataFrame
) -> None:
    losses = tables["gaps_losses"].set_index("batch")
    width = -(-len(amplitudes) // SPECTRUM_BANDS)
    bands = np.log10(amplitudes.groupby(amplitudes.index // width * width).mean())
    auto = tables["gaps"].set_index(["method", "series"]).over_day_before["auto", "all"]
    sections = [
        Section("Hidden values", "Data: AEW Energie AG and the SiNED project.", tables["gaps"]),
        Section("By gap length", "RMSE over that of the day before.", tables["gaps_lengths"]),
        Section(
            "Training a wgan",
            "Data from here on: MPVBench (KIT).",
            tables["gaps_sweeps"],
            [lines(dict(losses.items()), "loss", x_title="batch")],
        ),
        Section(
            "DCT spectra",
            table=tables["gaps_dct"],
            figures=[lines(dict(bands.items()), "log10 of the amplitude", x_title="component")],
        ),
        Section(
            "t-SNE of the hidden days",
            "own_kind is 0.5 where true and filled days mix, and 1 where they lie apart.",
            tables["gaps_tsne"],
            [_cloud(fill, part) for fill, part in points.groupby("fill", sort=False)],
        ),
        Section("Forecasters", "One step ahead, in W.", tables["gaps_forecasts"]),
    ]
    finding = f"On hidden values, auto has {auto:.2f} of the RMSE of copying the day before."
    write_page(path, "Filling gaps", finding, sections)


def _cloud(fill: str, points: pd.DataFrame) -> go.Figure:
    figure = blank("t-SNE 2", "t-SNE 1")
    for name, colour in colours([fill]).items():
        part = points[points.real == (name == "truth")]
        figure.add_scatter(x=part.x, y=part.y, name=name, mode="markers", marker_color=colour)
    return figure
