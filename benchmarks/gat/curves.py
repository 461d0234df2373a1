"""The loss curves of the paper's recipe, which show whether a schedule converges."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from finestep.resamplers import Model
from finestep.resamplers.core import atomic_path
from finestep.resamplers.upsamplers.gat import Gat

from ..parallel import Row

# The column of each curve, and its title.
_PANELS = {"validation": "held-out loss", "discriminator": "discriminator loss"}


def curve_rows(model: Model, method: str) -> Iterator[Row]:
    """A row for each check of the model's last phase."""
    assert isinstance(model, Gat)
    history = model.training[-1]
    for check, step in enumerate(history.steps):
        losses = {name: curve[check] for name, curve in history.curves.items()}
        yield {"method": method, "phase": len(model.training), "step": step} | losses


def split_off_curves(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores among `rows`, and the curves as means over the seeds."""
    is_curve = rows.step.notna()
    scores = rows[~is_curve].drop(columns=["phase", "step", "generator", *_PANELS])
    curves = rows[is_curve].astype({"phase": int, "step": int})
    means = curves.groupby(["data", "method", "phase", "step"], sort=False)[list(_PANELS)].mean()
    return scores, means.round(5).reset_index()


def write_curves(path: Path, curves: pd.DataFrame) -> None:
    """A PNG with a panel for each phase and loss, and a line for each data set and method."""
    panels = [(1, "validation"), (2, "discriminator"), (2, "validation"), (3, "validation")]
    figure = Figure(figsize=(12, 3), layout="constrained")
    colours = {name: f"C{number}" for number, name in enumerate(curves.method.unique())}
    for axes, (phase, loss) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for (_, method), own in curves[curves.phase == phase].groupby(["data", "method"]):
            axes.plot(own.step, own[loss], color=colours[method], linewidth=0.8, label=method)
        axes.set(xlabel="step", yscale="log" if loss == "validation" else "linear")
        axes.set_title(f"Phase {phase}: {_PANELS[loss]}", loc="left", fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    lines = {line.get_label(): line for line in figure.axes[0].lines}
    figure.legend(lines.values(), map(str, lines), loc="outside right upper")
    with atomic_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=90)
