"""The tables of the scenario and the control study."""

from .table import Table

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

TABLES = {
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
        {"method": "{method}", **_CONTROL, "battery RMSE over linear's": _with_interval(_RATIO)},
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
    "study-steps": Table(
        "mpc_steps.csv",
        f"{_STUDY} and method == 'auto'",
        {"step of the data": "{step}", **_CONTROL},
    ),
    "study-sizes": Table(
        "mpc_sizes.csv",
        f"{_STUDY} and method == 'auto'",
        {"size of the batteries, times the usual": "{battery_size:g}", **_CONTROL},
    ),
    "study-draws": Table(
        "mpc_draws.csv",
        f"{_STUDY} and method == 'auto'",
        {
            "controller": "{controller}",
            "draws": "{draws}",
            "mean daily peak, kW": "{daily_peak_kw:.1f}",
            "over the default's": _with_interval("daily_peak_over_default"),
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
            "compared with": "{against}",
            "time over that one's": "{time_ratio:.3g}",
        },
    ),
}
