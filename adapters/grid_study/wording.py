"""A study's answer in words and in short tables, for the terminal and the report."""

from collections.abc import Callable

import pandas as pd

from .options import in_words
from .parts import HIGHEST, LOADING, LOWEST
from .result import Result

PROBABLE = 0.5
FIGURE_NAMES = {
    LOADING: "loading in %",
    HIGHEST: "highest voltage in pu",
    LOWEST: "lowest voltage in pu",
}
_NOUNS = {"line": "line", "trafo": "transformer", "trafo3w": "transformer", "bus": "bus"}


def coarse_name(result: Result) -> str:
    """As in "the hourly study"."""
    step = in_words(pd.Timedelta(result.coarse_times.freq))
    return "hourly" if step == "1h" else step


def fine_name(result: Result) -> str:
    return in_words(pd.Timedelta(result.fine_times.freq))


def with_hours(result: Result) -> pd.DataFrame:
    """`Result.extremes`, with each row's own hours beyond its limit."""
    return result.extremes.assign(**result.hours_beyond)


def at_risk(result: Result) -> pd.DataFrame:
    """The figures that keep their limit in the coarse study and break it in a draw, worst first."""
    rows = with_hours(result)
    rows = rows[(rows.hourly_h == 0) & (rows.probability > 0)]
    return rows.sort_values(["probability", "median_h"], ascending=False, kind="stable")


def broken(result: Result) -> pd.DataFrame:
    """The figures that break their limit in the coarse study already, worst first."""
    rows = with_hours(result)
    return rows[rows.hourly_h > 0].sort_values("median_h", ascending=False, kind="stable")


def answer(result: Result) -> str:
    """What the coarse study misses, in a few sentences."""
    risks, study = at_risk(result), f"the {coarse_name(result)} study"
    likely, possible = risks[risks.probability >= PROBABLE], risks[risks.probability < PROBABLE]
    if len(likely):
        worst = likely.iloc[0]
        sentences = [
            f"Within limits in {study}, and probably beyond them at {fine_name(result)}: "
            f"{_counted(likely)}.",
            f"The worst is {worst['name']}, in {worst.probability:.0%} of the draws and for about "
            f"{worst.median_h:.3g} h.",
        ]
    else:
        sentences = [
            f"Nothing that keeps its limits in {study} probably breaks them at {fine_name(result)}."
        ]
    if len(possible):
        sentences.append(f"Beyond them in under half of the draws: {_counted(possible)}.")
    if len(already := broken(result)):
        sentences.append(f"Beyond them in {study} already: {_counted(already)}.")
    lines = result.extremes.query("element == 'line' and median > 0")
    if len(lines):
        sentences.append(
            f"On average, {study} puts a line's highest loading "
            f"{100 * (lines.miss / lines['median']).mean():.1f}% below that of the median draw."
        )
    if len(result.unsolved):
        sentences.insert(0, about_unsolved(result))
    return " ".join(sentences)


def about_unsolved(result: Result) -> str:
    unsolved = result.unsolved
    counts = unsolved.groupby("study", sort=False).years.sum()
    names = {"hourly": f"{coarse_name(result)} study"}
    where = ", ".join(f"{n:,} in the {names.get(study, study)}" for study, n in counts.items())
    return (
        f"Some power flows did not converge ({where}), first at "
        f"{unsolved.time.min():%Y-%m-%d %H:%M}. The grid may collapse then. All figures leave "
        "those times out, and so are too mild."
    )


def as_shown(rows: pd.DataFrame, result: Result) -> pd.DataFrame:
    """Rows of `with_hours` as a table of text for people."""

    def figures(column: str) -> list[str]:
        digits = [1 if figure == LOADING else 4 for figure in rows.figure]
        return [f"{value:.{n}f}" for value, n in zip(rows[column], digits, strict=True)]

    def hours(column: str) -> list[str]:
        return [f"{round(value, 2):g}" for value in rows[f"{column}_h"]]

    def ranges(texts: Callable[[str], list[str]]) -> list[str]:
        parts = zip(texts("median"), texts("low"), texts("high"), strict=True)
        return [f"{median} ({low} to {high})" for median, low, high in parts]

    coarse, fine = coarse_name(result), fine_name(result)
    table = {
        "element": list(rows["name"]),
        "probability": [f"{share:.0%}" for share in rows.probability],
        "hours beyond": ranges(hours),
        "figure": list(rows.figure.map(FIGURE_NAMES)),
        "limit": [f"{limit:g}" for limit in rows.limit],
        coarse: figures("hourly"),
        f"at {fine}": ranges(figures),
    }
    if rows.hourly_h.any():
        table[f"hours, {coarse}"] = hours("hourly")
    if result.truth:
        table |= {"truth": figures("truth"), "true hours": hours("truth")}
    return pd.DataFrame(table)


def _counted(rows: pd.DataFrame) -> str:
    """As in "2 lines and 1 bus"."""
    counts = rows.drop_duplicates(["element", "index"]).element.map(_NOUNS).value_counts()
    plurals = {noun: f"{noun}es" if noun == "bus" else f"{noun}s" for noun in counts.index}
    *first, last = [f"{n} {noun if n == 1 else plurals[noun]}" for noun, n in counts.items()]
    return f"{', '.join(first)} and {last}" if first else last
