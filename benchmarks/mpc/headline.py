"""The study in one table and a few sentences."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown, markdown_text
from finestep.resamplers import InputError
from finestep.scenarios import finding
from finestep.scenarios.bootstrap import bootstrapped
from finestep.scenarios.forecasts import knowledge

from .scoring import Scores
from .tables import StudyTable

Tables = Mapping[str, pd.DataFrame]
PV_NAMES = {"measured": "measured PV", "simbench": "simbench's PV", "own": "the grid's own PV"}
_MARKS = re.compile(r"(<!-- headline -->\n).*?(<!-- end of headline -->)", re.DOTALL)
_RATIO = "battery_rmse_over_linear"
_GRID_COLUMNS = {
    "study_daily_transformer_percent": "transformer: mean daily peak, %",
    "study_transformer_percent": "transformer: highest loading, %",
    "study_vm_max_pu": "highest voltage, pu",
}


@dataclass(frozen=True)
class Summary:
    table: pd.DataFrame  # empty without the two main tables
    caption: str
    findings: list[str]  # paragraphs
    notice: str

    @classmethod
    def of(cls, scores: Scores, definitions: Mapping[str, StudyTable], tables: Tables) -> Summary:
        study = scores.study
        caption = (
            f"Grid {study.first_case.grid} with {PV_NAMES[next(iter(study.cases))]}, "
            f"{study.days_in_words(False)}. The controller knows "
            f"{knowledge(study.choices.forecast)}. Battery errors are relative to linear "
            "interpolation's. Loading and voltage are what a study with idle batteries concludes."
        )
        findings = _findings(scores, definitions)
        if failed := (tables["mpc_runs"].status == "failed").sum():
            findings.insert(0, f"{failed} runs failed, and their rows are empty.")
        return cls(_table(tables, list(study.cases)), caption, findings, study.notice)

    @property
    def markdown(self) -> str:
        parts = [] if self.table.empty else [as_markdown(self.table), markdown_text(self.caption)]
        return "\n\n".join(filter(None, [self.notice, *parts]))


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


def _table(tables: Tables, cases: list[str]) -> pd.DataFrame:
    """A row for each method, and for each controller that the user has added."""
    lead, *others = cases
    columns = {}

    def column(name: str, figure: str, pv: str = lead, lookahead: str = "full") -> pd.Series:
        rows = tables[name]
        rows = rows[(rows.pv == pv) & (rows.period == "all")]
        # The table without control has no look-ahead, and its figures join the default's rows.
        rows = (
            rows[rows.lookahead == lookahead]
            if name == "mpc"
            else rows.assign(controller="default")
        )
        return rows.set_index(["controller", "method"]).reindex(columns=[figure])[figure]

    if "mpc" in tables:
        columns["battery error"] = column("mpc", _RATIO)
        columns["battery error, upsampled hour by hour"] = column("mpc", _RATIO, lookahead="causal")
        columns |= {f"battery error, {PV_NAMES[pv]}": column("mpc", _RATIO, pv) for pv in others}
        if set(tables["mpc"].controller) != {"default"}:
            columns["RMS grid power, kW"] = column("mpc", "grid_rms_kw")
    if "mpc_uncontrolled" in tables:
        columns |= {name: column("mpc_uncontrolled", key) for key, name in _GRID_COLUMNS.items()}
    if not columns:
        return pd.DataFrame()
    table = pd.concat(columns, axis=1).dropna(axis=1, how="all").reset_index()
    return table.drop(columns="controller") if set(table.controller) == {"default"} else table


def _findings(scores: Scores, definitions: Mapping[str, StudyTable]) -> list[str]:
    study = scores.study
    lead = next(iter(study.cases))

    def samples(name: str, controller: str) -> finding.Samples:
        runs = definitions[name].runs(study) if name in definitions else []
        return {
            run.method: bootstrapped(*scores.days(run))
            for run in runs
            if (run.pv, run.lookahead, run.controller) == (lead, "full", controller)
            and scores.days(run)
        }

    control, grid = samples("mpc", "default"), samples("mpc_uncontrolled", "none")
    if not (finding.has_resamples(control) and finding.has_resamples(grid)):
        return [finding.TOO_FEW_DAYS]
    findings = []
    if methods := {name: each for name, each in control.items() if name != "truth"}:
        sentences = (
            finding.control_finding(methods),
            finding.cost_of_hours(methods, study.choices.forecast),
        )
        findings.append(" ".join(sentences).strip())
    if methods := {name: each for name, each in grid.items() if name != "truth"}:
        findings.append(finding.grid_finding(methods, grid["truth"]))
    return findings
