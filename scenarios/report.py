"""What a scenario leaves in its folder: the table, the time series and `report.html`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from finestep.adapters.grid.sensitivity import LOADING_PERCENT, VOLTAGE_PU
from finestep.adapters.output import plots
from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.tables import print_table, write_table
from finestep.resamplers.core import atomic_folder

from .bootstrap import FEWEST_DAYS, interval
from .comparison import FORECAST_ONLY, MEASURING
from .figures import Runs, battery_kw, residual_kw
from .places import by_place
from .results import Results

PLOTTED_DAYS = 14  # a browser draws a year of quarters slowly, and nobody can read it

HEADINGS = {
    "method": "method",
    "residual_rmse_kw": "upsampling RMSE, kW",
    "energy_error_percent": "energy error, %",
    "battery_rmse_kw": "battery RMSE, kW",
    "battery_mae_kw": "battery MAE, kW",
    "regret_percent": "regret, %",
    "real_transformer_percent": "highest transformer loading, really, %",
    "study_transformer_percent": "highest transformer loading in the study, %",
    "study_vm_max_pu": "highest voltage in the study, pu",
    "study_daily_transformer_percent": "mean daily peak of loading in the study, %",
}
TERMS = {
    "truth": "the run on the original quarter-hours, against which the others are measured.",
    "upsampling RMSE": "how far upsampled load minus PV is from the true one (root mean square).",
    "battery RMSE": "how far each battery's power is from its power in the run on the truth.",
    "regret": "how much worse the controller does than on the truth, by its own objective. For the "
    "default, that is the rise in mean squared grid power.",
    "really": "what happens on the true profiles, when the batteries follow that method's plan.",
    "in the study": "what a simulation on that method's upsampled profiles concludes. It should "
    "come close to the row truth.",
    "mean daily peak": "each day's highest transformer loading, averaged over the days.",
}
_SHOWN = [name for name in HEADINGS if name not in ("energy_error_percent", "battery_mae_kw")]
_METHODS = {
    "hold": "keeps each hour's mean, as a plain hourly study does.",
    "linear": "draws straight lines between the hours.",
    "spline": "a smooth curve that keeps each hour's energy.",
    "gp": "a Gaussian process that keeps each hour's energy.",
    "gat": "a small transformer network, trained on the hourly values.",
    "auto": "finestep's default: the best guess of a pretrained model.",
    "realistic": "one random but plausible course, with peaks as high as real ones.",
    MEASURING: "auto, with a controller that also measures the present quarter. Its batteries "
    "follow the true profiles, so only its real figures count.",
    FORECAST_ONLY: "the forecast's error without any error of upsampling.",
}
_SIMBENCH_PV = (
    "simbench's PV profiles are exactly linear between hourly samples. They hold no real detail "
    "within the hour, which flatters every smooth method."
)


def print_results(results: Results) -> None:
    print_table(results.table[_SHOWN])
    print(*results.case.notes, results.knowledge, *results.findings, sep="\n")


def write_results(folder: Path, results: Results) -> None:
    """Write all three files, or leave the folder as it was."""
    index = results.case.index
    series = pd.concat(results.runs, names=["method", "time"]).swaplevel().reset_index()
    series["time"] = [stamp.isoformat() for stamp in index] * len(results.runs)
    with atomic_folder(folder) as scratch:
        write_table(results.table, scratch / "results.csv")
        write_table(series, scratch / "timeseries.csv")
        days = f"{index[0].day} {index[0]:%B} to {index[-1].day} {index[-1]:%B %Y}"
        title = f"What hourly data costs a battery controller, {days}"
        sections = [_table(results), *_over_time(results), _places(results), *_separation(results)]
        write_page(scratch / "report.html", title, "\n".join(results.findings), sections)


def _table(results: Results) -> Section:
    case = results.case
    own_pv = case.feeder.elements.is_pv.any() and not case.has_measured_pv
    text = [
        f"The load and generation of the grid {case.grid} are averaged to hours. Each method turns "
        f"them back into quarter-hours, on which its {len(case.batteries)} batteries are planned.",
        results.knowledge,
        *case.notes,
        _SIMBENCH_PV if own_pv and not case.grid.lower().endswith(".json") else "",
    ]
    methods = {name: meaning for name, meaning in _METHODS.items() if name in results.runs}
    table = results.table[_SHOWN].rename(columns=HEADINGS)
    return Section("Results", " ".join(text), table, terms=TERMS | methods)


def _over_time(results: Results) -> list[Section]:
    runs, capacity_kwh = results.runs, results.case.feeder.storage.capacity_kwh.sum()
    window, day = _window(runs)

    def plot(series: Callable[[pd.DataFrame], pd.Series], title: str, *shown: str) -> Figure:
        lines = {name: series(run.iloc[window]) for name, run in runs.items()}
        visible = [name for name in (*shown, *results.choices.user_methods) if name in runs]
        figure = plots.lines(
            lines, title, shown=["truth", *(visible or list(runs)[1:3])], steps=True, dashed=True
        )
        return figure.update_xaxes(range=day)

    def grid(figure: str, title: str, limit: float) -> list[Figure]:
        pair = [
            plot(lambda run: run[f"study_{figure}"], f"{title}, in the study", "hold", "realistic"),
            plot(lambda run: run[f"real_{figure}"], f"{title}, really", "hold", "auto"),
        ]
        return plots.same_scale([plots.with_limit(each, limit) for each in pair], limit)

    def charge_percent(run: pd.DataFrame) -> pd.Series:
        return 100 * run.filter(like="stored_").sum(axis=1) / capacity_kwh

    return [
        Section(
            "True against upsampled profiles",
            "All plots open on the day with the most detail within its hours. Double-click one for "
            "more days, and click a method in a legend to show or hide it.",
            figures=[
                plot(lambda run: residual_kw(run, "study"), "load minus PV, kW", "hold", "auto"),
                plot(lambda run: run.study_load_kw, "load, kW", "hold", "realistic"),
            ],
        ),
        Section(
            "Battery power and charge",
            "All batteries together. Positive power charges them.",
            figures=[
                plot(lambda run: battery_kw(run).sum(axis=1), "power, kW", "hold", "auto"),
                plot(charge_percent, "charge, %", "hold", "auto"),
            ],
        ),
        Section(
            "The grid as a study concludes, and as it really is",
            "In the study, the grid has the upsampled profiles. Really, it has the true ones, "
            "while the batteries still follow the plan that was made on the upsampled ones. The "
            "voltage is that of the highest bus.",
            figures=grid("transformer_percent", "transformer, %", LOADING_PERCENT)
            + grid("vm_max_pu", "voltage, pu", VOLTAGE_PU[1]),
        ),
    ]


def _places(results: Results) -> Section:
    voltages_pu, loadings_percent = by_place(results)
    voltages = plots.bars(voltages_pu, "highest voltage, pu", "bus")
    low_pu, high_pu = voltages_pu.min(axis=None), max(voltages_pu.max(axis=None), VOLTAGE_PU[1])
    voltages.update_yaxes(range=[low_pu - 0.01, high_pu + 0.005])
    return Section(
        "Where on the feeder an hourly study misleads",
        "The highest value of each bus and line: on the true quarters; as a study on held hourly "
        "means concludes; and as it really is if the batteries follow that study's plan. The "
        "places at which the study misses most come first.",
        figures=[
            plots.with_limit(voltages, VOLTAGE_PU[1]),
            plots.with_limit(plots.bars(loadings_percent, "highest loading, %"), LOADING_PERCENT),
        ],
    )


def _separation(results: Results) -> list[Section]:
    samples = {name: each for name, each in results.samples.items() if name != "truth"}
    figures = []
    for figure in ("battery_rmse_kw", "regret_percent"):
        rows = {name: (each[figure][0], *interval(each[figure])) for name, each in samples.items()}
        table = pd.DataFrame.from_dict(rows, "index", columns=["middle", "low", "high"])
        figures.append(plots.intervals(table.middle, table.low, table.high, HEADINGS[figure]))
    text = (
        "A bar holds 95 % of what other days like these would give. It comes from drawing the "
        f"days anew 2,000 times, which needs at least {FEWEST_DAYS}. Cloudy days raise all "
        "methods' errors together, so the finding compares two methods on the same drawn days."
    )
    return [Section("How sure the control figures are", text, figures=figures)] if samples else []


def _window(runs: Runs) -> tuple[slice, list[pd.Timestamp]]:
    """The rows to plot, and the local start and end of the day that hourly means lose most of."""
    truth, length = runs["truth"], PLOTTED_DAYS * 96
    real_kw = residual_kw(truth, "real")
    detail_kw = real_kw - real_kw.resample("1h").transform("mean")
    days = truth.index.tz_localize(None).normalize()
    day = (detail_kw**2).groupby(days).sum().idxmax()
    first = max(0, min(int(np.argmax(days == day)) - length // 2, len(truth) - length))
    return slice(first, first + length), [day, day + pd.Timedelta(days=1)]
