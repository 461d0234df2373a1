"""The tables of mosaik worlds and their audit."""

from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown

from .table import Table

# By the method of the accuracy table: how a link gets as much look-ahead.
_LOOK_AHEAD = {
    "auto, lookahead 0": "the default",
    "auto, lookahead 1": "ahead=1",
    "auto, lookahead 24": "a forecast of one day",
    "auto, lookahead 1, late": "delay=1",
}
_FAMILIES = ["heat pump", "site PV"]  # one on which `carry` beats sampling, and one on which not


def _look_ahead(results: Path) -> str:
    hours = pd.read_csv(results / "accuracy.csv").query("job == '1 h to 15 min'")
    errors = hours.set_index("method").rmse_over_hold[list(_LOOK_AHEAD)]
    columns = {"choice": _LOOK_AHEAD.values(), "RMSE over holding's": errors.map("{:.2f}".format)}
    return as_markdown(pd.DataFrame(columns))


def _downsampling(results: Path) -> str:
    overall = pd.read_csv(results / "downsampling.csv", index_col="way")
    families = pd.read_csv(results / "downsampling_families.csv")
    by_family = families.pivot(index="way", columns="family", values="rmse_ratio")[_FAMILIES]
    errors = overall.rmse_ratio.to_frame("all families").join(by_family).map("{:.2f}".format)
    table = errors.add_prefix("RMSE, ").assign(drift=overall.drift_intervals.map("{:.1f}".format))
    return as_markdown(table.reset_index(names="choice"))


def _overhead(results: Path) -> str:
    rows = pd.read_csv(results / "overhead.csv")
    ratios = rows.pivot_table("time_ratio", ["case", "against"], "entities", sort=False)
    table = ratios.map("{:.2f}".format).rename(columns="entities: {:,}".format)
    return as_markdown(table.reset_index(names=["what runs", "compared with"]))


TABLES = {
    "world-look-ahead": _look_ahead,
    "world-downsampling": _downsampling,
    "world-audits": Table(
        "audit.csv",
        "world == world",
        {
            "world": "{world}",
            "rows mended": "{mended_rows} of {rows}",
            "worst energy error, %": "{energy_error_percent:.1f}",
            "once mended, %": "{mended_energy_error_percent:.1f}",
            "plain run, CPU s": "{seconds:.1f}",
            "audited run over plain": "{audit_time_ratio:.2f}",
        },
    ),
    "world-overhead": _overhead,
}
