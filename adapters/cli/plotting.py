"""`--plot`: the same columns in several versions, whole and close up."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from finestep.resamplers.core import SAMPLED

from ..files import Reading
from ..output.picture import Panel, write_picture
from ..output.plots import lines

COLUMNS = 6
POINTS = 120_000  # of one line; a browser is slow with more
CLOSE_UP = 48  # coarse steps


def plot_versions(
    path: Path,
    versions: Mapping[str, Reading],
    title: str,
    text: Sequence[str],
    table: pd.DataFrame | None = None,
) -> None:
    versions = {key: reading.relabelled("start") for key, reading in versions.items()}
    first = next(iter(versions.values()))
    names = first.frame.columns[first.frame.notna().any()]
    names = [name for name in names if all(name in each.frame for each in versions.values())]
    if not names:  # a model has given other channels than it got, so they are drawn alone
        return plot_versions(path, dict(list(versions.items())[1:]), title, text, table)
    rows = [_panels(versions, name) for name in names[:COLUMNS]]
    if len(names) > COLUMNS:
        title = f"{title} (the first {COLUMNS} of {len(names)} columns)"
    if path.suffix.lower() == ".png":
        return write_picture(path, title, rows)
    from ..output.page import Section, write_page

    sections = [] if table is None else [Section("Scores", table=table)]
    for row in rows:
        figures = [lines(panel.series, "", steps=panel.steps) for panel in row]
        sections.append(Section(row[0].title, f"Second plot: {row[1].title}.", figures=figures))
    write_page(path, title, " ".join(text), sections)


def _panels(versions: Mapping[str, Reading], name: str) -> list[Panel]:
    steps = sorted((reading.step for reading in versions.values()), key=lambda step: step.ns)
    kind = next(iter(versions.values())).kinds[name]
    series, title = {key: each.only([name]).gapless()[name] for key, each in versions.items()}, name
    if kind == "sum":  # totals of unequal intervals compare only on one scale
        series = {key: own * (steps[0].ns / versions[key].step.ns) for key, own in series.items()}
        title = f"{name}, per {steps[0]}"
    first, last = (list(series.values())[n] for n in (0, -1))
    invented = last[first.isna()].dropna() if first.index.equals(last.index) else last.iloc[:0]
    focus, what = (invented, "filled value") if len(invented) else (first, "value")
    centre = focus.abs().idxmax()
    reach = pd.Timedelta(max(steps[-1].ns, 4 * steps[0].ns)) * CLOSE_UP / 2
    close = {k: v[centre - reach : centre + reach].iloc[:POINTS] for k, v in series.items()}
    if ends := [values.index[POINTS] for values in series.values() if len(values) > POINTS]:
        series = {key: values[: min(ends)] for key, values in series.items()}
        title += f", up to {min(ends):%Y-%m-%d %H:%M}"
    held = kind not in SAMPLED
    return [Panel(title, series, held), Panel(f"around the largest {what}", close, held)]
