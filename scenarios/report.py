"""What a study leaves in its folder: the table, the time series and `report.html`."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from plotly.graph_objects import Figure

from finestep.adapters.output import plots
from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.tables import write_table
from finestep.resamplers import METHODS
from finestep.resamplers.core import atomic_folder, method_class

from .case import Case
from .figures import Runs, battery_kw, residual_kw

PLOTTED_DAYS = 14  # a browser draws a year of quarters slowly, and nobody can read it

HEADINGS = {
    "method": "method",
    "residual_rmse_kw": "upsampling RMSE, kW",
    "energy_error_percent": "energy error, %",
    "battery_rmse_kw": "battery RMSE, kW",
    "battery_mae_kw": "battery MAE, kW",
    "regret_percent": "regret, %",
    "peak_export_kw": "real peak export, kW",
    "study_peak_export_kw": "peak export in the study, kW",
    "daily_peak_error_kw": "error in daily peaks, kW",
}
_SIMBENCH_PV = (
    "simbench's PV profiles are exactly linear between hourly samples. They hold no real detail "
    "within the hour, which flatters every smooth method; --pv puts measured plants in their place."
)


def write_results(folder: Path, case: Case, runs: Runs, table: pd.DataFrame) -> None:
    """Write all three files, or leave the folder as it was."""
    series = pd.concat(runs, names=["method", "time"]).swaplevel().reset_index()
    series["time"] = [stamp.isoformat() for stamp in case.index] * len(runs)
    with atomic_folder(folder) as scratch:
        write_table(table, scratch / "results.csv")
        write_table(series, scratch / "timeseries.csv")
        days = f"{case.index[0]:%d %B} to {case.index[-1]:%d %B %Y}".lstrip("0")
        title = f"What hourly data costs a battery controller, {days}"
        write_page(scratch / "report.html", title, finding(table), _sections(case, runs, table))


def finding(table: pd.DataFrame) -> str:
    figures = table.set_index("method").drop("truth")
    if figures.empty:
        return (
            "Only the true profiles were run. Name more in --methods to see what upsampling costs."
        )
    errors_kw, peaks_kw = figures.battery_rmse_kw, figures.daily_peak_error_kw
    best = _best_for_control(errors_kw)
    gains = [
        f"{100 * (1 - errors_kw[best] / errors_kw[other]):.0f} % less than with {other}"
        for other in ("linear", "hold")
        if errors_kw.get(other, 0) > errors_kw[best]
    ]
    return (
        f"For control, use {best}: battery power is {errors_kw[best]:.2f} kW off"
        f"{', ' if gains else ''}{' and '.join(gains)}. For a study of peaks, use "
        f"{peaks_kw.idxmin()}: it misses the daily peaks of load and PV by {peaks_kw.min():.1f} kW"
        + (f", and {peaks_kw.idxmax()} by {peaks_kw.max():.1f} kW." if len(figures) > 1 else ".")
    )


def _best_for_control(errors_kw: pd.Series) -> str:
    """A draw can only win by luck, so it is named only where nothing else has run."""
    guesses_kw = errors_kw[[not (n in METHODS and method_class(n).draws) for n in errors_kw.index]]
    return str((guesses_kw if len(guesses_kw) else errors_kw).idxmin())


def _sections(case: Case, runs: Runs, table: pd.DataFrame) -> list[Section]:
    figures = table.set_index("method")
    others = figures.battery_rmse_kw.drop("truth")
    shown = ["truth", *([_best_for_control(others), others.idxmax()] if len(others) else [])]
    window, busiest = _window(runs["truth"])
    capacity_kwh = sum(battery.capacity_kwh for battery in case.batteries.values())

    def over_time(
        series: Callable[[pd.DataFrame], pd.Series], title: str, zoom: bool = False
    ) -> Figure:
        lines = {name: series(run.iloc[window]) for name, run in runs.items()}
        figure = plots.lines(lines, title, shown=shown, steps=True)
        return figure.update_xaxes(range=busiest) if zoom else figure

    def both_grids(figure: str, title: str) -> list[Figure]:
        pair = [
            over_time(lambda run, copy=copy: run[f"{copy}_{figure}"], f"{title}, {how}")  # type: ignore[misc]
            for copy, how in (("real", "real"), ("study", "in the study"))
        ]
        return plots.same_scale(pair)

    return [
        Section(
            "Results",
            "Each method upsamples hourly profiles to quarters for a controller that flattens the "
            "feeder's power. Errors are against truth, the run on the original quarters. Regret "
            "is the rise in mean squared grid power. " + ("" if case.measured_pv else _SIMBENCH_PV),
            table[list(HEADINGS)].rename(columns=HEADINGS),
        ),
        Section(
            "True against upsampled profiles",
            "The day with the highest export. Double-click a plot for all days, and click a "
            "method in a legend to show it.",
            figures=[
                over_time(lambda run: residual_kw(run, "study"), "load minus PV, kW", zoom=True),
                over_time(lambda run: run.study_load_kw, "load, kW", zoom=True),
            ],
        ),
        Section(
            "Battery power and charge",
            "All batteries together. Positive power charges them.",
            figures=[
                over_time(lambda run: battery_kw(run).sum(axis=1), "power, kW", zoom=True),
                over_time(
                    lambda run: 100 * run.filter(like="stored_").sum(axis=1) / capacity_kwh,
                    "charge, %",
                ),
            ],
        ),
        Section(
            "Upsampling error against control error",
            figures=[
                plots.points(
                    figures.residual_rmse_kw,
                    figures[name],
                    HEADINGS["residual_rmse_kw"],
                    HEADINGS[name],
                )
                for name in ("battery_rmse_kw", "regret_percent")
            ],
        ),
        Section(
            "The grid as it really is, and as the hourly study concludes",
            "Both have the method's battery powers. The real grid has the true profiles, and the "
            "study has the upsampled ones. The table gives the highest values.",
            _grid_table(table),
            both_grids("transformer_percent", "transformer, %")
            + both_grids("vm_max_pu", "highest voltage, pu"),
        ),
    ]


def _grid_table(table: pd.DataFrame) -> pd.DataFrame:
    headings = {
        "method": "method",
        "real_transformer_percent": "transformer loading, real, %",
        "study_transformer_percent": "transformer loading in the study, %",
        "real_vm_max_pu": "voltage, real, pu",
        "study_vm_max_pu": "voltage in the study, pu",
    }
    return table[list(headings)].rename(columns=headings)


def _window(truth: pd.DataFrame) -> tuple[slice, list[pd.Timestamp]]:
    """The rows to plot, and the local start and end of the day with the highest export."""
    peak, length = residual_kw(truth, "real").argmin(), PLOTTED_DAYS * 96
    first = max(0, min(peak - length // 2, len(truth) - length))
    day = truth.index[peak].tz_localize(None).normalize()
    return slice(first, first + length), [day, day + pd.Timedelta(days=1)]
