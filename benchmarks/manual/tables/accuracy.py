"""The tables on the accuracy of upsampling."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown

from .table import Table

_HOURS = "job == '1 h to 15 min'"
_FINER = ["15 to 5 min", "15 to 1 min"]


def _second_halves(results: Path) -> str:
    """A row for each family, and a column for each method."""
    scores = pd.read_csv(results / "accuracy_families.csv")
    scores = scores[scores.job == "1 h to 15 min, second half"]
    table = scores.pivot_table("rmse_over_auto", "family", "method", sort=False)
    table = table[["classical", "auto, calibrated", "unet"]]
    table.loc["mean"] = table.mean()
    return as_markdown(table.map("{:.3f}".format).reset_index())


TABLES: dict[str, Callable[[Path], str]] = {
    "finer-steps": Table(
        "accuracy.csv",
        f"job in {_FINER} and method in ['spline', 'auto', 'realistic', 'classical']",
        {
            "from and to": "{job}",
            "method": "{method}",
            "RMSE over linear's": "{rmse_over_linear:.3f}",
            "error of the mean daily peak, %": "{peak_error_percent:.1f}",
            "above the true highest value, worst family, %": "{worst_above_highest_percent:.1f}",
        },
    ),
    "slow-methods": Table(
        "accuracy.csv",
        "job == '1 h to 15 min, seven families' "
        "and method in ['spline', 'gat', 'denton', 'chow-lin', 'auto']",
        {"method": "{method}", "RMSE over linear's": "{rmse_over_linear:.3f}"},
    ),
    "second-halves": _second_halves,
    "guides": Table(
        "accuracy_guides.csv",
        "~method.str.contains('lookahead')",
        {"case": "{case}", "method": "{method}", "RMSE over linear's": "{rmse_over_linear:.3f}"},
    ),
    "known": Table(
        "known.csv",
        "worst_family > 0",
        {
            "RMSE of": "{case}",
            "mean of the families": "{ratio:.2f}",
            "worst family": "{worst_family:.3f}",
            "largest relative error of a total": "{total_error:.0e}",
        },
    ),
    "known-times": Table(
        "known.csv", "worst_family.isna()", {"case": "{case}", "ratio": "{ratio:.1f}"}
    ),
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
