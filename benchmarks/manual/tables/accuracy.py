"""The tables of docs/results.md."""

from .table import Table

_HOURS = "job == '1 h to 15 min'"

TABLES = {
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
