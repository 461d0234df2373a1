"""The study's pages: one HTML report, Markdown, LaTeX, and the README's headline."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from finestep.adapters.output import plots
from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.tables import as_latex, as_markdown, format_cell
from finestep.resamplers import InputError
from finestep.resamplers.core import atomic_path
from finestep.scenarios.report import HEADINGS as SCENARIO_HEADINGS

from .scoring import SEASONS
from .tables import STUDY_TABLES, StudyTable

Tables = Mapping[str, pd.DataFrame]
TITLE = "How upsampling error becomes control error and grid error"
_MARKS = re.compile(r"(<!-- headline -->\n).*?(<!-- end of headline -->)", re.DOTALL)
_PV = {"measured": "measured PV", "simbench": "simbench's PV", "own": "the grid's own PV"}
_CREDIT = {
    "measured": "The PV plants were measured by AEW Energie AG.",
    "simbench": "SimBench's PV is linear within the hour, which flatters every smooth method.",
}
_HEADINGS = SCENARIO_HEADINGS | {
    "lookahead": "look-ahead",
    "battery_rmse_over_linear": "battery RMSE over linear's",
    "peak_error_over_hold": "error over hold's",
    "grid_rms_over_default": "RMS grid power over the default's",
    "daily_peak_over_default": "daily peak over the default's",
    "grid_rms_kw": "RMS grid power, kW",
    "daily_peak_kw": "mean daily peak, kW",
    "transformer_peak_error_points": "error in the daily transformer peak, points",
    "cost_eur": "cost, €",
    "self_consumption_percent": "self-consumption, %",
    "real_transformer_percent": "highest transformer loading, %",
    "study_transformer_percent": "highest transformer loading in the study, %",
    "real_vm_max_pu": "highest voltage, pu",
    "real_voltage_violation_h": "voltage violated, h",
    "real_loading_violation_h": "overloaded, h",
    "study_voltage_violation_h": "voltage violated in the study, h",
    "study_loading_violation_h": "overloaded in the study, h",
    "rmse_kw": "RMSE, kW",
    "mae_kw": "MAE, kW",
    "rmse_over_linear": "RMSE over linear's",
    "mae_over_linear": "MAE over linear's",
}
_OUTCOMES = [
    "peak_export_kw", "cost_eur", "self_consumption_percent", "battery_cycles",
    "real_voltage_violation_h", "study_voltage_violation_h", "real_loading_violation_h",
    "study_loading_violation_h",
]  # fmt: skip


def write_pages(folder: Path, tables: Tables, record: dict[str, Any]) -> None:
    sections = [*_sections(tables), _provenance(tables, record)]
    write_page(folder / "mpc.html", TITLE, finding(tables), sections)
    shown = [(each.title, each.text, each.table) for each in sections if each.table is not None]
    texts = {
        "mpc.md": f"# {TITLE}\n\n{finding(tables)}\n"
        + "".join(f"\n## {title}\n\n{text}\n\n{as_markdown(t)}\n" for title, text, t in shown),
        "mpc.tex": "% Needs the packages booktabs and adjustbox.\n"
        + "\n".join(as_latex(table, f"{title}. {text}") for title, text, table in shown[:-1]),
        "mpc_headline.md": as_markdown(headline(tables)) + "\n",
    }
    for name, text in texts.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")


def with_headline(readme: Path, table: str) -> str:
    """The file's text, with `table` between its marks."""
    text = readme.read_text(encoding="utf-8") if readme.is_file() else ""
    text, count = _MARKS.subn(lambda marks: f"{marks[1]}{table}\n{marks[2]}", text)
    if not count:
        raise InputError(
            f"{readme} has no place for the table. Give it the two lines <!-- headline --> and "
            "<!-- end of headline -->."
        )
    return text


def headline(tables: Tables) -> pd.DataFrame:
    lead, *others = tables["mpc"].pv.unique()

    def column(name: str, figure: str, pv: str, lookahead: str = "full") -> pd.Series:
        rows = _whole(tables[name], pv)
        rows = rows[(rows.get("lookahead", "full") == lookahead) & (rows.method != "truth")]
        rows = rows[rows.controller.isin(["default", "none"])]
        return rows.set_index("method").reindex(columns=[figure])[figure]

    ratio = STUDY_TABLES["mpc"].ratio
    columns = {
        f"battery error over linear's, {_PV[lead]}": column("mpc", ratio, lead),
        "the same, causal": column("mpc", ratio, lead, "causal"),
        **{f"the same, {_PV[pv]}": column("mpc", ratio, pv) for pv in others},
        f"error in the daily transformer peak, points, {_PV[lead]}": column(
            "mpc_uncontrolled", "transformer_peak_error_points", lead
        ),
    }
    return pd.concat(columns, axis=1).reset_index()


def finding(tables: Tables) -> str:
    table = headline(tables).set_index("method")
    control, peaks = table.iloc[:, 0].dropna(), table.iloc[:, -1].abs().dropna()
    failed = (tables["mpc_runs"].status == "failed").sum()
    warning = f"{failed} runs failed, and their rows are empty. " if failed else ""
    if control.empty or peaks.empty:
        return warning
    return (
        f"{warning}With {_PV[tables['mpc'].pv[0]]}, {control.idxmin()} has the least error in "
        f"battery power: {control.min():.2f} of linear interpolation's. {peaks.idxmin()} comes "
        f"closest to the transformer's daily peak: it is {peaks.min():.1f} points off, and "
        f"{peaks.idxmax()} {peaks.max():.1f}."
    )


def brief(
    table: pd.DataFrame, definition: StudyTable, figures: list[str] | None = None
) -> pd.DataFrame:
    """What fits on a page. The ratio has its 95 % interval in brackets."""
    names = list(definition.varies)
    if "controller" not in names and table.controller.nunique() > 1:
        names.append("controller")
    shown = table.reindex(columns=[*names, *(figures or definition.shown)]).dropna(
        axis=1, how="all"
    )
    if figures is None:
        shown[definition.ratio] = _ratios(table, definition)
    if (table.status == "failed").any():
        shown["status"] = table.status
    return _headed(shown)


def _ratios(table: pd.DataFrame, definition: StudyTable) -> list[str]:
    cells = _interval(table, definition).map(format_cell).to_numpy()
    return [f"{mid} ({low} to {high})" if low != high else mid for mid, low, high in cells]


def _interval(table: pd.DataFrame, definition: StudyTable) -> pd.DataFrame:
    return table.reindex(columns=[definition.ratio + end for end in ("", "_low", "_high")])


def _whole(table: pd.DataFrame, pv: str) -> pd.DataFrame:
    return table if table.empty else table[(table.pv == pv) & (table.period == "all")]


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ")))


def _sections(tables: Tables) -> Iterator[Section]:
    for pv in tables["mpc"].pv.unique():
        for name, definition in STUDY_TABLES.items():
            if (rows := _whole(tables[name], pv)).empty:
                continue
            days = f"{rows.days.max():.0f} days. " if "days" in rows else ""
            credit = f" {_CREDIT.get(pv, '')}" if name == "mpc" else ""
            figures = list(_figures(name, rows[rows.status == "done"]))
            yield Section(
                f"{definition.title}, {_PV[pv]}",
                days + definition.text + credit,
                brief(rows, definition),
                figures,
            )
            if name == "mpc":
                yield from _more_of_main(tables[name][tables[name].pv == pv], pv)
    yield Section(
        "Beside the paper's Table 3",
        "arXiv 2508.10587 names no objective and no period, so only the ratios compare. Its "
        "Gauss row stands as linear, which gives the same figures in its Table 2.",
        _headed(tables["mpc_paper"]),
    )


def _more_of_main(table: pd.DataFrame, pv: str) -> Iterator[Section]:
    definition, rows = STUDY_TABLES["mpc"], _whole(table, pv)
    yield Section(
        f"The bill and the grid, {_PV[pv]}",
        "The same runs. The study solves the grid on the upsampled profiles, with the same "
        "battery powers.",
        brief(rows, definition, _OUTCOMES),
    )
    names = [*definition.varies, "controller"]
    ratios = table.assign(ratio=_ratios(table, definition)).pivot(
        index=names, columns="period", values="ratio"
    )
    seasons = [season for season in SEASONS if season in ratios]
    yield Section(
        f"By season, {_PV[pv]}",
        "Battery RMSE over linear's. Winter is January, February and December.",
        brief(rows[rows.method != "truth"].join(ratios, on=names), definition, seasons),
    )


def _figures(name: str, rows: pd.DataFrame) -> Iterator[Any]:
    definition = STUDY_TABLES[name]
    rows = rows[rows.controller.isin(["default", "none"]) & (rows.method != "truth")]
    if rows.empty:
        return
    if name in ("mpc_steps", "mpc_sizes"):
        swept = definition.varies[0]
        for figure in ("battery_rmse_kw", "regret_percent"):
            lines = {key: each.set_index(swept)[figure] for key, each in rows.groupby("method")}
            plot = plots.lines(lines, _HEADINGS[figure], x_title=swept.replace("_", " "))
            yield plot.update_xaxes(type="category")
    elif not definition.sampled:
        for lookahead, each in rows.groupby(rows.get("lookahead", lambda _: "full"), sort=False):
            mid, low, high = (
                bar for _, bar in _interval(each.set_index("method"), definition).items()
            )
            yield plots.intervals(mid, low, high, _HEADINGS[definition.ratio], lookahead)


def _provenance(tables: Tables, record: dict[str, Any]) -> Section:
    flat = pd.json_normalize({k: v for k, v in record.items() if k != "notes"}, sep=": ").iloc[0]
    errors = tables["mpc_runs"].query("status == 'failed'").groupby("error").method.first()
    entries = [
        *(("note", note) for note in record["notes"]),
        *((f"failed: {method}", error) for error, method in errors.items()),
        *flat.astype(str).items(),
    ]
    return Section(
        "How this was made",
        "Intervals are 95 %, from resampling the same weeks for both runs of a pair.",
        pd.DataFrame(entries, columns=["what", "value"]),
    )
