"""The tables of docs/grid.md."""

from .table import Table

_OURS = "draws == 'finestep grid'"
_LINES = {
    "error of the hourly study, %": "{hourly_error_percent:.1f}",
    "error of the median draw, %": "{median_error_percent:.1f}",
    "ratio": "{error_ratio:.2f}",
    "bias of the median draw, %": "{bias_percent:+.1f}",
    "truth within the range, %": "{covered_percent:.0f}",
}

TABLES = {
    "grid-overall": Table("grid.csv", "role == 'scored'", {"drawn by": "{draws}", **_LINES}),
    "grid-lines": Table(
        "grid_by_grid.csv",
        _OURS,
        {"grid": "{grid}", "role": "{role}", "lines": "{lines}", **_LINES},
    ),
    "grid-others": Table(
        "grid.csv",
        _OURS,
        {
            "grids": "{role}",
            "error of a transformer's highest loading, %": (
                "{trafo_hourly_error_percent:.1f} → {trafo_median_error_percent:.1f}"
            ),
            "error of a bus's lowest voltage, %": (
                "{vm_min_hourly_error_percent:.2f} → {vm_min_median_error_percent:.2f}"
            ),
            "elements that break a limit only within the hour": "{newly_broken}",
            "of those, found": "{rightly_flagged}",
            "all elements flagged": "{flagged}",
        },
    ),
    "grid-cost": Table(
        "grid_cost.csv",
        "draws > 0",
        {
            "profiles": "{case}",
            "draws": "{draws}",
            "processor time, s": "{cpu_s:.0f}",
            "for each power flow, µs": "{us_per_flow:.0f}",
            "one runpp, µs": "{runpp_us:,.0f}",
            "times faster than runpp": "{times_faster:,.0f}",
            "memory, MB": "{memory_mb:,.0f}",
        },
    ),
}
