"""The README's picture: a cloudy day of measured PV, held and upsampled."""

from pathlib import Path

from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure

from finestep.resamplers import downsample, upsample
from finestep.resamplers.core import atomic_path
from finestep.scenarios.case import FIRST_DAY
from finestep.scenarios.measured import pvdaq_plant

_PANELS = {
    "hold": ("Holding the hourly means", "#d55e00"),
    "auto": ("auto: the best guess, for control", "#0072b2"),
    "realistic": ("realistic: one draw, for peaks", "#009e73"),
}


def write_readme_picture(path: Path) -> None:
    """Of the scenario's first day."""
    true_kw = pvdaq_plant().iloc[:, 0] / 1e3
    hours_kw, shown = downsample(true_kw, "1h"), slice(f"{FIRST_DAY} 04:30", f"{FIRST_DAY} 17:30")
    figure = Figure(figsize=(11, 2.7), layout="constrained")
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (method, (title, colour)) in zip(panels, _PANELS.items(), strict=True):
        truth = true_kw[shown]
        axes.fill_between(truth.index, truth, step="post", color="#d9d9d9", label="measured")
        fine_kw = upsample(hours_kw, "15min", method=method)[shown]
        axes.step(fine_kw.index, fine_kw, where="post", color=colour, label="from hours")
        axes.set_title(title, loc="left")
        axes.legend(frameon=False, loc="upper right", fontsize=9)
        axes.set_xticks(truth.index[6::16])
        axes.xaxis.set_major_formatter(DateFormatter("%H:%M"))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="PV power, kW", ylim=(0, 3.7))
    with atomic_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=110)
