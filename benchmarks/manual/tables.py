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
_CONTROL = {"battery RMSE, kW": "{battery_rmse_kw:.2f}", "regret, %": "{regret_percent:.2f}"}
_CAUSES = {"upsampled": "{upsampled}", **_CONTROL}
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
}
