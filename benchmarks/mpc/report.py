"""The study's pages: one HTML report, Markdown and LaTeX."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from finestep.adapters.output import plots
from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.tables import as_latex, as_markdown, format_cell, markdown_text
from finestep.resamplers.core import atomic_path
from finestep.scenarios.bootstrap import FEWEST_DAYS
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.forecasts import knowledge
from finestep.scenarios.report import HEADINGS as SCENARIO_HEADINGS
from finestep.scenarios.report import TERMS

from .headline import PV_NAMES, Summary, Tables
from .protocol import VERSION
from .scoring import SEASONS
from .study import Study
from .tables import STUDY_TABLES, StudyTable

Labelled = tuple[str, Section]  # by the label of its table in LaTeX
TITLE = "How upsampling error becomes control error and grid error"
_SIMBENCH_PV = " SimBench's PV is linear within the hour, which flatters every smooth method."
_HEADINGS = SCENARIO_HEADINGS | {
    "lookahead": "look-ahead",
    "battery_rmse_over_linear": "battery RMSE over linear's",
    "peak_error_over_hold": "error over hold's",
    "grid_rms_over_default": "RMS grid power over the default's",
    "daily_peak_over_default": "daily peak over the default's",
    "upsampling_share_of_regret": "share of the regret that upsampling explains",
    "forecast_rmse_kw": "RMSE of the hourly forecast, kW",
    "forecast_error_share": "share of its error",
    "grid_rms_kw": "RMS grid power, kW",
    "daily_peak_kw": "mean daily peak, kW",
    "transformer_peak_error_points": "error in the daily transformer peak, points",
    "cost_eur": "cost, €",
    "self_consumption_percent": "self-consumption, %",
    "real_daily_transformer_percent": "mean daily transformer peak, %",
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
    "real_daily_transformer_percent", "real_transformer_percent", "real_vm_max_pu",
    "cost_eur", "self_consumption_percent", "battery_cycles",
    "real_voltage_violation_h", "study_voltage_violation_h", "real_loading_violation_h",
    "study_loading_violation_h",
]  # fmt: skip


def write_pages(
    folder: Path, study: Study, tables: Tables, summary: Summary, record: dict[str, Any]
) -> None:
    labelled = list(_sections(study, tables, summary))
    sections = [*(section for _, section in labelled), _provenance(tables, record)]
    top = list(filter(None, [study.notice, *summary.findings]))
    write_page(folder / "mpc.html", TITLE, "\n".join(top), sections)
    markdown = [
        f"## {each.title}\n\n{markdown_text(each.text)}\n\n{as_markdown(each.table)}"
        for each in sections
    ]
    latex = [
        as_latex(each.table, f"{study.notice} {each.title}. {each.text}".strip(), label)
        for label, each in labelled
    ]
    comments = filter(None, [study.notice, "Needs the packages booktabs and adjustbox."])
    texts = {
        "mpc.md": "\n\n".join([f"# {TITLE}", *map(markdown_text, top), *markdown]),
        "mpc.tex": "\n".join([*(f"% {line}" for line in comments), *latex]),
        "mpc_headline.md": summary.markdown,
    }
    for name, text in texts.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")


def brief(
    table: pd.DataFrame, definition: StudyTable, figures: list[str] | None = None
) -> pd.DataFrame:
    """What fits on a page. The ratio has its 95 % interval in brackets."""
    names = list(definition.varies)
    if "controller" not in names and table.controller.nunique() > 1:
        names.append("controller")
    if "forecast" not in names and table.forecast.nunique() > 1:
        names.append("forecast")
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
    return table[(table.pv == pv) & (table.period == "all")]


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ")))


def _sections(study: Study, tables: Tables, summary: Summary) -> Iterator[Labelled]:
    if not summary.table.empty:
        text = f"{summary.caption} Protocol {VERSION}."
        yield "mpc-headline", Section("In short", text, summary.table, terms=TERMS)
    for pv in study.cases:
        for name, definition in STUDY_TABLES.items():
            if name not in tables:
                continue
            rows, label = _whole(tables[name], pv), f"{name}-{pv}".replace("_", "-")
            setting = _setting(study, definition, rows)
            caution = _SIMBENCH_PV if (name, pv) == ("mpc", "simbench") else ""
            figures = list(_figures(name, rows[rows.status == "done"]))
            title, text = f"{definition.title}, {PV_NAMES[pv]}", definition.text + caution
            yield label, Section(title, f"{text} {setting}", brief(rows, definition), figures)
            if name == "mpc":
                yield from _more_of_main(tables[name][tables[name].pv == pv], pv, setting)
    if "mpc_paper" in tables:
        text = (
            "arXiv 2508.10587 names no objective and no period, so only the ratios compare. Its "
            "Gauss row stands as linear, which gives the same figures in its Table 2. "
        )
        text += _setting(study, STUDY_TABLES["mpc"], tables["mpc"])
        yield "mpc-paper", Section("Beside the paper's Table 3", text, _headed(tables["mpc_paper"]))


def _setting(study: Study, definition: StudyTable, rows: pd.DataFrame) -> str:
    """What the controllers knew, and the grid, the days and the protocol."""
    blind = {kind.knows for kind in CONTROLLERS.values()}
    known = {name: name if name in blind else knowledge(name) for name in rows.forecast.unique()}
    if len(known) == 1:
        told = f"The controller knows {next(iter(known.values()))}."
    else:
        each = [f"under {name}, {text}" for name, text in known.items() if name not in blind]
        told = "; ".join(["The column forecast says what a controller knows", *each]) + "."
    days = study.days_in_words(definition.is_sampled(study))
    return f"{told} Grid {study.first_case.grid}, {days}, protocol {VERSION}."


def _more_of_main(table: pd.DataFrame, pv: str, setting: str) -> Iterator[Labelled]:
    definition, rows = STUDY_TABLES["mpc"], _whole(table, pv)
    text = (
        "The same runs. The study solves the grid on the upsampled profiles, with the same "
        f"battery powers. {setting}"
    )
    title = f"The bill and the grid, {PV_NAMES[pv]}"
    yield f"mpc-outcomes-{pv}", Section(title, text, brief(rows, definition, _OUTCOMES))
    names = [*definition.varies, "controller"]
    ratios = table.assign(ratio=_ratios(table, definition)).pivot(
        index=names, columns="period", values="ratio"
    )
    seasons = [season for season in SEASONS if season in ratios]
    by_season = brief(rows[rows.method != "truth"].join(ratios, on=names), definition, seasons)
    text = f"Battery RMSE over linear's. Winter is January, February and December. {setting}"
    yield f"mpc-seasons-{pv}", Section(f"By season, {PV_NAMES[pv]}", text, by_season)


def _figures(name: str, rows: pd.DataFrame) -> Iterator[Any]:
    definition, rows = STUDY_TABLES[name], rows[rows.method != "truth"]
    usual = rows.controller.isin(["default", "none"])
    rows = rows.assign(method=rows.method.where(usual, rows.method + ", " + rows.controller))
    if rows.empty:
        return
    if name == "mpc_forecasts":
        ordered = rows.reindex(columns=[*rows.columns.union([definition.ratio])])
        ordered = ordered.sort_values("forecast_rmse_kw").set_index("forecast_rmse_kw")
        for figure in ("regret_percent", definition.ratio):
            lines = {key: each[figure] for key, each in ordered.groupby("method")}
            yield plots.lines(lines, _HEADINGS[figure], x_title=_HEADINGS["forecast_rmse_kw"])
    elif name in ("mpc_steps", "mpc_sizes"):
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
            x_title = f"look-ahead: {lookahead}"
            yield plots.intervals(mid, low, high, _HEADINGS[definition.ratio], x_title)


def _provenance(tables: Tables, record: dict[str, Any]) -> Section:
    flat = pd.json_normalize(
        {k: v for k, v in record.items() if k not in ("notes", "notice")}, sep=": "
    ).iloc[0]
    errors = tables["mpc_runs"].query("status == 'failed'").groupby("error").method.first()
    entries = [
        *(("note", note) for note in record["notes"]),
        *((f"failed: {method}", error) for error, method in errors.items()),
        *flat.astype(str).items(),
    ]
    return Section(
        "How this was made",
        "Brackets hold 95 % intervals, from resampling the same weeks or days for both runs of a "
        f"pair. Fewer than {FEWEST_DAYS} days have none.",
        pd.DataFrame(entries, columns=["what", "value"]),
    )
