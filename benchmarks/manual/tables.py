"""The manual's tables of figures, each from a published CSV file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown


@dataclass(frozen=True)
class Table:
    file: str
    rows: str  # a pandas query
    # By heading: the CSV's column, or several, in a format string such as "{rmse_kw:.2f}".
    columns: Mapping[str, str]

    def __call__(self, results: Path) -> str:
        rows = pd.read_csv(results / self.file).query(self.rows).to_dict("records")
        cells = [
            {heading: _cell(pattern, row) for heading, pattern in self.columns.items()}
            for row in rows
        ]
        return as_markdown(pd.DataFrame(cells))


def _cell(pattern: str, row: Mapping[str, object]) -> str:
    text = pattern.format_map(row)
    return "" if "nan" in text.split() else text


_HOURS = "job == '1 h to 15 min'"
_STUDY = "pv == 'measured' and period == 'all'"
_RATIO = "battery_rmse_over_linear"
_CONTROL = {"battery RMSE, kW": "{battery_rmse_kw:.2f}", "regret, %": "{regret_percent:.2f}"}
_CAUSES = {"what is upsampled": "{upsampled}", **_CONTROL}
_HIGHEST = {"highest transformer loading, %": "{real_transformer_percent:.0f}"}
_STUDIED = {
    "mean daily peak of loading, %": "{study_daily_transformer_percent:.1f}",
    "highest loading, %": "{study_transformer_percent:.1f}",
    "highest voltage, pu": "{study_vm_max_pu:.4f}",
}


def _with_interval(column: str) -> str:
    return f"{{{column}:.3f}} ({{{column}_low:.3f}} to {{{column}_high:.3f}})"


_PLAIN_AUTO = "method == 'auto' and forecast == 'perfect' and not measures"

TABLES: dict[str, Callable[[Path], str]] = {
    "accuracy": Table(
        "accuracy.csv",
        f"{_HOURS} and method in ['hold', 'linear', 'classical', 'spline', 'gp', 'auto', "
        "'auto, lookahead 0', 'spline + noise', 'realistic', 'realistic, lookahead 0']",
        {
            "method": "{method}",
            "RMSE over linear's": "{rmse_over_linear:.3f}",
            "CRPS over classical MAE": "{crps_over_classical_mae:.2f}",
            "ramp distance over the cubic's, median family": "{median_ramps_over_cubic:.2f}",
            "error of the mean daily peak, %": "{peak_error_percent:.1f}",
            "error of the highest value, median family, %": "{median_highest_error_percent:.1f}",
            "error of the highest value over holding's": "{highest_error_over_hold:.2f}",
            "above the true highest value, worst family, %": "{worst_above_highest_percent:.1f}",
        },
    ),
    "families-auto": Table(
        "accuracy_families.csv",
        f"{_HOURS} and method == 'auto'",
        {
            "family": "{family}",
            "RMSE over linear's": "{rmse_over_linear:.3f}",
            "over the best classical method's": "{rmse_over_classical:.3f}",
            "over holding's": "{rmse_over_hold:.3f}",
        },
    ),
    "families-realistic": Table(
        "accuracy_families.csv",
        f"{_HOURS} and method == 'realistic'",
        {
            "family": "{family}",
            "ramp distance over the cubic's": "{ramps_over_cubic:.2f}",
            "error of the mean daily peak, %": "{peak_error_percent:.1f}",
            "error of the highest value, %": "{highest_error_percent:.1f}",
            "holding's error of the highest value, %": "{highest_error_of_hold_percent:.1f}",
            "true values within the band, %": "{in_band_percent:.0f}",
        },
    ),
    "sums": Table(
        "accuracy_sums.csv",
        "family == family",
        {
            "family": "{family}",
            "method": "{method}",
            "detail over the true": "{detail_over_true:.2f}",
        },
    ),
    "feeders": Table(
        "feeders.csv",
        "method in ['hold', 'realistic']",
        {
            "feeder": "{feeder}",
            "method": "{method}",
            "highest minute above the mean, over the true": "{excess_over_true:.2f}",
            "mean daily peak, % off": "{daily_peak_bias_percent:+.1f}",
            "highest value, % off": "{highest_bias_percent:+.1f}",
        },
    ),
    "scenario": Table(
        "scenario.csv",
        "method == method",
        {
            "method": "{method}",
            "upsampling RMSE, kW": "{residual_rmse_kw:.2f}",
            **_CONTROL,
            "highest loading, really, %": "{real_transformer_percent:.1f}",
            "highest loading in the study, %": "{study_transformer_percent:.1f}",
        },
    ),
    "study-methods": Table(
        "mpc.csv",
        f"{_STUDY} and lookahead == 'full' and method != 'truth'",
        {"method": "{method}", **_CONTROL, "over linear's": _with_interval(_RATIO)},
    ),
    "study-grid": Table("mpc_uncontrolled.csv", _STUDY, {"method": "{method}", **_STUDIED}),
    "study-causes": Table("mpc_causes.csv", f"{_STUDY} and {_PLAIN_AUTO}", _CAUSES),
    "study-meter": Table(
        "mpc_causes.csv",
        f"{_STUDY} and method == 'auto' and upsampled == 'both'",
        {"forecast": "{forecast}", "measures the present quarter": "{measures}", **_CONTROL},
    ),
    "study-forecasts": Table(
        "mpc_forecasts.csv",
        f"{_STUDY} and method == 'auto' and forecast != 'persistence'",
        {
            "forecast": "{forecast}",
            "RMSE of its hourly means, kW": "{forecast_rmse_kw:.1f}",
            "regret, %": "{regret_percent:.2f}",
            "share that upsampling explains": _with_interval("upsampling_share_of_regret"),
        },
    ),
    "study-controllers": Table(
        "mpc_controllers.csv",
        f"{_STUDY} and method != 'linear' and (controller != 'rule' or method == 'truth')",
        {
            "controller": "{controller}",
            "plans on": "{method}",
            "regret, %": "{regret_percent:.1f}",
            "bill, €": "{cost_eur:.0f}",
            **_HIGHEST,
        },
    ),
    "semiurban-causes": Table("semiurb4/mpc_causes.csv", f"{_STUDY} and {_PLAIN_AUTO}", _CAUSES),
    "semiurban-grid": Table(
        "semiurb4/mpc_uncontrolled.csv", _STUDY, {"method": "{method}", **_STUDIED}
    ),
    "study-speed": Table(
        "mpc_speed.csv",
        "case == case",
        {
            "job": "{case}",
            "time, s": "{seconds:.1f}",
            "against": "{against}",
            "time over that": "{time_ratio:.3g}",
        },
    ),
}
