"""A run of the `speed` table, as the manual shows it."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..speed.inputs import DAY, DECADE, THOUSAND, YEAR
from ..speed.timing import TENTH

SIZES = (DAY, YEAR, DECADE, THOUSAND)
_SPANS = {24: "a day", 72: "3 days", 168: "a week", 672: "4 weeks", 8760: "a year"}


def figures(results: Path) -> str:
    return markdown(pd.read_csv(results / "speed.csv")).strip()


def markdown(table: pd.DataFrame) -> str:
    """A table for each interface with the usual sizes, and one for all other rows."""
    table = table.fillna({"size": ""})
    usual = table["size"].isin([*SIZES, "100 series"])
    parts = [
        f"### Interface: {interface}\n\n{_by_size(rows)}"
        for interface, rows in table[usual].groupby("interface", sort=False)
    ]
    others = [
        {
            "case": ", ".join(filter(None, (row.interface, row.case.lstrip("'"), row.size))),
            "time": _time(row.seconds),
            "peak MB": _number(row.memory_mb),
            "against": row.against,
            "time ratio": _number(row.time_ratio),
            "memory ratio": _number(row.memory_ratio),
        }
        for row in table[~usual].dropna(subset="time_ratio").itertuples()
    ]
    return "\n".join([*parts, f"### Further cases\n\n{_table(others)}"])


def _by_size(rows: pd.DataFrame) -> str:
    lines = []
    for case, own in rows.groupby("case", sort=False):
        growth = own[own.against == TENTH]
        for number, (peer, runs) in enumerate(
            own.drop(growth.index).groupby("against", sort=False)
        ):
            line = {
                "case": "" if number else case,
                "compared with": peer if runs.time_ratio.any() else "",
            }
            for run in runs[runs["size"].isin(SIZES)].itertuples():
                ratio = f"**{_number(run.time_ratio)}**" if run.time_ratio > 0 else ""
                span = f"({_SPANS.get(run.hours, f'{run.hours:g} h')})" * (run.size == THOUSAND)
                line[run.size] = ratio if number else f"{_time(run.seconds)} {span} {ratio}"
            if not number:
                worst = growth[["time_ratio", "memory_ratio"]].max().dropna()
                line["peak MB"] = _number(own.memory_mb.max())
                line["10× input"] = ", ".join(f"{ratio:.1f}" for ratio in worst)
            lines.append(line)
    return _table(lines, ["case", "compared with", *SIZES, "peak MB", "10× input"])


def _table(lines: list[dict[str, str]], order: list[str] | None = None) -> str:
    names = [name for name in order or lines[0] if any(line.get(name) for line in lines)]
    cells = [names, ["---"] * len(names), *([line.get(n, "") for n in names] for line in lines)]
    return "".join(" ".join(f"| {' | '.join(row)} |".split()) + "\n" for row in cells)


def _number(value: float) -> str:
    return "" if np.isnan(value) else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _time(seconds: float) -> str:
    return f"{_number(seconds)} s" if seconds >= 0.9995 else f"{_number(1e3 * seconds)} ms"
