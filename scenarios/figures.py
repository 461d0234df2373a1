"""The figures of a run, against the run on the true profiles."""

from collections.abc import Mapping

import pandas as pd

from finestep.resamplers.scores import mae, rmse

Runs = Mapping[str, pd.DataFrame]


def residual_kw(run: pd.DataFrame, copy: str) -> pd.Series:
    return run[f"{copy}_load_kw"] - run[f"{copy}_pv_kw"]


def battery_kw(run: pd.DataFrame) -> pd.DataFrame:
    return run.filter(regex=r"^battery_")


def grid_kw(run: pd.DataFrame, copy: str = "real") -> pd.Series:
    """What the feeder draws, without the lines' losses."""
    return residual_kw(run, copy) + battery_kw(run).sum(axis=1)


def summarise(runs: Runs) -> pd.DataFrame:
    """A row for each method. `runs` must hold "truth"."""
    rows = [{"method": name, **_figures(run, runs["truth"])} for name, run in runs.items()]
    return pd.DataFrame(rows)


def _figures(run: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    real, study = (
        run[[f"{copy}_load_kw", f"{copy}_pv_kw"]].sum().to_numpy() for copy in ("real", "study")
    )
    return {
        "residual_rmse_kw": rmse(residual_kw(run, "study"), residual_kw(run, "real")),
        "energy_error_percent": 100 * (study.sum() / real.sum() - 1),
        "battery_rmse_kw": rmse(battery_kw(run), battery_kw(truth)),
        "battery_mae_kw": mae(battery_kw(run), battery_kw(truth)),
        "regret_percent": 100 * ((grid_kw(run) ** 2).mean() / (grid_kw(truth) ** 2).mean() - 1),
        "peak_export_kw": -grid_kw(run).min(),
        "study_peak_export_kw": -grid_kw(run, "study").min(),
        "daily_peak_error_kw": _daily_peak_error_kw(run),
        **{
            f"{copy}_{figure}": run[f"{copy}_{figure}"].max()
            for figure in ("transformer_percent", "vm_max_pu")
            for copy in ("real", "study")
        },
    }


def _daily_peak_error_kw(run: pd.DataFrame) -> float:
    """How far the upsampled profiles miss the mean daily peaks of load and of PV, added up."""
    peaks = run.groupby(run.index.date).max().mean()
    return sum(abs(peaks[f"study_{part}_kw"] - peaks[f"real_{part}_kw"]) for part in ("load", "pv"))
