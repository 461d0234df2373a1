"""A study's folder: its tables, and a report that starts with the answer."""

from pathlib import Path
from textwrap import shorten

import pandas as pd

from finestep.resamplers.core import atomic_folder

from ..output.page import Section, write_page
from ..output.tables import write_table
from . import plots, wording
from .parts import HIGHEST, LOADING, LOWEST
from .result import Result, scores_of
from .year import kinds_of

FILES = ("elements.csv", "causes.csv", "unsolved.csv", "report.html")
_MOST_ROWS = 15
_MOST_CURVES = 4
_GROUPS = {
    "lines": "element == 'line'",
    "transformers": f"element != 'line' and figure == '{LOADING}'",
    "lowest voltages": f"figure == '{LOWEST}'",
    "highest voltages": f"figure == '{HIGHEST}'",
}
_SHORT = {LOADING: "loading", HIGHEST: "highest", LOWEST: "lowest"}
_KIND_NAMES = {
    "home": "homes",
    "heat pump": "heat pumps",
    "charger": "chargers",
    "business": "businesses",
    "pv": "PV",
}


def write_results(result: Result, name: str, notes: list[str], folder: Path) -> None:
    """Write all of `FILES`, or none."""
    *tables, page = FILES
    with atomic_folder(folder) as scratch:
        for file in tables:
            write_table(getattr(result, Path(file).stem), scratch / file)
        title = f"What the {wording.coarse_name(result)} study of {name} misses"
        write_page(scratch / page, title, wording.answer(result), _sections(result, notes))


def _sections(result: Result, notes: list[str]) -> list[Section]:
    risks, broken = wording.at_risk(result), wording.broken(result)
    likely = risks[risks.probability >= wording.PROBABLE]
    coarse, fine = wording.coarse_name(result), wording.fine_name(result)
    worst = _worst_rows(result, risks, broken)
    sections = [
        _listed(result, f"Within limits in the {coarse} study, and at risk at {fine}", risks),
        _listed(result, f"Beyond their limits in the {coarse} study already", broken),
        None
        if len(risks) or len(broken)
        else _listed(result, "Nearest to their limits, and missed most", worst),
        _unsolved(result),
        Section(
            "Where it is missed",
            f"The median draw's extreme, less that of the {coarse} study. A ring marks what "
            "probably breaks its limit only at the fine step. Diamonds are transformers, and "
            "dotted lines are open. Point at an element for its figures.",
            figures=[plots.loading_map(result, likely), plots.voltage_map(result, likely)],
        ),
        Section(
            "The worst hours of the worst elements",
            "Each curve holds an element's worst hours, sorted.",
            figures=[plots.duration_curve(result, row) for row in worst.index],
        ),
        _causes(result, worst),
        _check(result),
        _method(result, notes),
    ]
    return [section for section in sections if section is not None]


def _worst_rows(result: Result, risks: pd.DataFrame, broken: pd.DataFrame) -> pd.DataFrame:
    """The rows that are most at risk, and then the branch whose loading is missed most."""
    rows = wording.with_hours(result).dropna(subset="median")
    # How much of the way to its limit a figure has gone, from no load or from 1 pu.
    idle = (rows.figure != LOADING).astype(float)
    used = rows.sign * (rows["median"] - idle) / (rows.limit - idle).abs()
    ranked = rows.loc[risks.index.append([broken.index, used.sort_values().index[::-1]]).unique()]
    # Neighbours look alike, so each sort of figure has one place.
    chosen = ranked.drop_duplicates(["element", "figure"]).index[: _MOST_CURVES - 1]
    most_missed = rows.miss[rows.figure == LOADING].nlargest(_MOST_CURVES).index
    return rows.loc[chosen.append(most_missed).unique()[:_MOST_CURVES]]


def _listed(result: Result, title: str, rows: pd.DataFrame) -> Section | None:
    if rows.empty:
        return None
    text = (
        f"The probability is the share of {result.draws.count} drawn years that break the limit. "
        "Figures are the median draw's, with 10 % to 90 % of the draws in brackets."
    )
    if len(rows) > _MOST_ROWS:
        text += f" These are the first {_MOST_ROWS} of {len(rows)}; elements.csv has all."
    table = wording.as_shown(rows[:_MOST_ROWS], result)
    # In a narrow window the table scrolls, and only names break into lines.
    table.iloc[:, 1:] = table.iloc[:, 1:].replace(" ", "\N{NO-BREAK SPACE}", regex=True)
    return Section(title, text, table)


def _unsolved(result: Result) -> Section | None:
    if result.unsolved.empty:
        return None
    first = result.unsolved.sort_values("time", kind="stable")[:_MOST_ROWS]
    return Section(
        "Power flows that did not converge",
        "The first times, and in how many years of each study. unsolved.csv has all.",
        first.assign(time=first.time.dt.strftime("%Y-%m-%d %H:%M"))[["time", "study", "years"]],
    )


def _causes(result: Result, worst: pd.DataFrame) -> Section | None:
    causes, kinds = result.causes, kinds_of(result.grid)
    groups = {name: causes.query(rows)[kinds].sum() for name, rows in _GROUPS.items()}
    own = {
        f"{shorten(row['name'], 24, placeholder='…')}, {_SHORT[row.figure]}": row
        for _, row in causes.loc[worst.index].iterrows()
    }
    tables = [pd.DataFrame(groups).T, pd.DataFrame(own).T.reindex(columns=kinds).astype(float)]
    tables = [table[table.sum(axis=1) > 0].rename(columns=_KIND_NAMES) for table in tables]
    shares = [100 * table.div(table.sum(axis=1), axis=0) for table in tables if len(table)]
    if not shares:
        return None
    return Section(
        "Where the miss comes from",
        "Each element's worst moment in each draw is solved again with the fine detail of one "
        "kind of element at a time. Kinds are read from the names of profiles and elements. "
        'Those that say nothing count as "other". Storage is held, and so has no share.',
        shares[0].map("{:.0f}%".format).reset_index(names="missed in"),
        [plots.cause_bars(table) for table in shares],
    )


def _check(result: Result) -> Section | None:
    if result.truth is None:
        return None
    rows = []
    for name, query in _GROUPS.items():
        group = result.extremes.query(query).query("truth > 0")
        if len(group):
            scores = scores_of(group)
            rows.append({"": name, **{key: f"{scores[key]:.3g}%" for key in scores}})
    names = {
        "hourly_error_percent": f"error of the {wording.coarse_name(result)} study",
        "median_error_percent": "error of the median draw",
        "covered_percent": "truth within 10 % to 90 %",
    }
    return Section(
        "Against the truth",
        "The draws saw only the coarsened profiles. Errors are the mean over the elements, as a "
        "share of the true extreme.",
        pd.DataFrame(rows).rename(columns=names),
    )


def _method(result: Result, notes: list[str]) -> Section:
    times = result.fine_times
    text = (
        f"{result.draws.count} years were drawn from the {wording.coarse_name(result)} profiles, "
        f"from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}, and each of their {len(times):,} "
        "steps got an AC power flow. A draw keeps each interval's energy and each element's "
        "rating. It is plausible, and is not what happened."
    )
    return Section("How this was made", " ".join([text, *notes]))
