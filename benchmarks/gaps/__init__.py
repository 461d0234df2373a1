"""Gap filling: against hidden true values, and by the WGAN-GP paper's own checks."""

from typing import Any

import pandas as pd

from finestep.resamplers import Model, fill_gaps, fit

from ..setting import Setting
from . import forecasters, hidden, likeness, sweeps
from .generator import own_output
from .hiding import LONG, USUAL, cut_gaps
from .report import write_report

# The sweeps choose defaults, so the paper's checks run on training data.
PLANT = ("train/pv_mpvbench_15min", "plant_2a_w")
TRAINING_SHARE = 0.8


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    measured = setting.measured(PLANT[0])[PLANT[1]]
    tables = dict(zip(("gaps", "gaps_lengths"), hidden.score(setting), strict=True))

    data = _with_gaps(measured)
    model: Any = _wgan(data, setting)
    losses = pd.DataFrame(model.losses.curves, pd.Index(model.losses.steps, name="batch"))
    tables["gaps_losses"] = losses.reset_index()
    tables["gaps_sweeps"] = sweeps.sweep(measured, data, setting)

    fills = {"wgan": fill_gaps(data, method=model), "wgan, one path": own_output(data, model, 1)}
    fills |= {method: fill_gaps(data, method=method) for method in ("auto", "realistic")}
    cut = data.isna() & measured.notna()
    tables["gaps_tsne"], points = likeness.embed(measured, fills, cut)
    # Where the plant has gaps of its own there is no truth, and every spectrum gets zeros.
    fills = {"truth": measured, "zero": data.fillna(0), "maximum": data.fillna(data.max())} | fills
    whole = {name: fill.where(measured.notna(), 0) for name, fill in fills.items()}
    tables["gaps_dct"], amplitudes = likeness.spectra(whole)

    tables["gaps_forecasts"] = _forecasts(measured, setting)
    write_report(setting.out / "gaps.html", tables, amplitudes, points)
    return tables


def _forecasts(measured: pd.Series, setting: Setting) -> pd.DataFrame:
    """Neither the filler nor a forecaster sees the last fifth, and no filled value is scored."""
    split = int(TRAINING_SHARE * len(measured))
    data = _with_gaps(measured.iloc[:split])
    filled = fill_gaps(data, method=_wgan(data, setting))
    training_sets = {"gaps left out": data, "filled": filled, "no gaps cut": measured.iloc[:split]}
    return forecasters.compare(training_sets, measured.iloc[split:], setting)


def _with_gaps(series: pd.Series) -> pd.Series:
    return series.mask(cut_gaps(len(series), USUAL + LONG, 0).mask())


def _wgan(data: pd.Series, setting: Setting) -> Model:
    return fit("wgan", data, batches=setting.pick(30, None, None))
