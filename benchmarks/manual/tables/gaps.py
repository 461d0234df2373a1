"""The tables of docs/gaps-results.md."""

from functools import partial
from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown

from .table import Table

_BY_LENGTH = "['pandas interpolate', '±7-day mean', 'PyPOTS SAITS', 'auto', 'auto, guided', 'wgan']"
_LENGTHS = {
    "1": "15 min",
    "4": "1 h",
    "16": "4 h",
    "96": "1 day",
    "288": "3 days",
    "672": "7 days",
    "1797": "19 days",
}


def _hidden_values(series: str) -> Table:
    columns = {
        "method": "{method}",
        "RMSE over the day before's": "{over_day_before:.2f} ± {spread:.2f}",
        "RMSE over interpolation's": "{over_interpolate:.2f}",
        "ramp error": "{ramp_error:.2f}",
        "CPU seconds": "{seconds:.3f}",
    }
    return Table("gaps.csv", f"series == '{series}'", columns)


def _by_length(series: str, results: Path) -> str:
    rows = pd.read_csv(results / "gaps_lengths.csv")
    rows = rows.query(f"series == '{series}' and method in {_BY_LENGTH}").set_index("method")
    ratios = rows[list(_LENGTHS)].rename(columns=_LENGTHS)
    return as_markdown(ratios.map("{:.2f}".format).reset_index())


def _forecasts(results: Path) -> str:
    rows = pd.read_csv(results / "gaps_forecasts.csv")
    rows["cell"] = [f"{row.rmse_mean:.1f} ± {row.rmse_std:.1f}" for row in rows.itertuples()]
    table = rows.pivot_table("cell", "model", "trained_on", "first", sort=False)
    return as_markdown(table.reset_index())


TABLES = {
    "gaps-all": _hidden_values("all"),
    "gaps-plants": _hidden_values("plants"),
    "gaps-lengths-plants": partial(_by_length, "plants"),
    "gaps-lengths-loads": partial(_by_length, "loads"),
    "gaps-sweeps": Table(
        "gaps_sweeps.csv",
        "variant == variant",
        {
            "options": "{variant}",
            "RMSE over interpolation's": "{over_interpolate:.2f} ± {spread:.2f}",
            "late variation of the critic's loss": "{critic_loss_sd:.2f}",
            "late variation of the generator's loss": "{generator_loss_sd:.2f}",
        },
    ),
    "gaps-spectra": Table(
        "gaps_dct.csv",
        "fill != 'truth'",
        {
            "gaps filled with": "{fill}",
            "error of the five lowest amplitudes, %": "{error_lowest_percent:.1f}",
            "error of all amplitudes, %": "{error_all_percent:.1f}",
        },
    ),
    "gaps-mixing": Table(
        "gaps_tsne.csv",
        "fill == fill",
        {
            "gaps filled with": "{fill}",
            "days whose nearest neighbour is of their own sort": "{own_kind:.0%}",
        },
    ),
    "gaps-forecasts": _forecasts,
}
