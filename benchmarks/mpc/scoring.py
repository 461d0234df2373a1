"""From stored runs to tables, with paired intervals from a bootstrap over weeks."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import cache, reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep.scenarios.figures import by_day, of_totals
from finestep.scenarios.observation import week_numbers

from ..gat.protocol import published
from .protocol import VERSION, Run
from .study import Study
from .tables import STUDY_TABLES, StudyTable

SEASONS = ("winter", "spring", "summer", "autumn")
RESAMPLES, QUANTILES = 2000, (0.025, 0.975)
Row = dict[str, Any]


def tables(study: Study, paths: Mapping[Run, Path]) -> dict[str, pd.DataFrame]:
    @cache
    def days(run: Run) -> list[pd.DataFrame]:
        """For each seed; empty if any has failed, or the reference has."""
        needed = [paths[run.changed(seed=seed)] for seed in study.seeds(run.method)]
        if not all(path.is_file() for path in [*needed, paths[run.reference]]):
            return []
        truth, *runs = (pd.read_parquet(p).astype(float) for p in [paths[run.reference], *needed])
        case = study.cases[run.pv].with_battery_size(run.battery_size)
        return [by_day(each, truth, case) for each in runs]

    result, intervals = {}, []
    for name, definition in STUDY_TABLES.items():
        rows = []
        for run in definition.runs(study):
            fields = asdict(run)
            label = {
                key: fields[key] for key in dict.fromkeys(["pv", *definition.varies, "controller"])
            }
            if not days(run):
                rows.append(label | {"period": "all", "status": "failed"})
            for period, row, differences in _rows(
                definition, days(run), days(definition.partner(run))
            ):
                rows.append(label | {"period": period, "status": "done"} | row)
                if period == "all" and run != definition.partner(run):
                    intervals += [{"table": name} | fields | each for each in differences]
        result[name] = pd.DataFrame(rows).assign(protocol=VERSION)
    pairs = pd.DataFrame(intervals).drop(columns=["seed", "sampled"], errors="ignore")
    return result | {"mpc_intervals": pairs, "mpc_paper": _beside_paper(result["mpc"])}


def _rows(
    definition: StudyTable, seeds: list[pd.DataFrame], partner: list[pd.DataFrame]
) -> Iterator[tuple[str, Row, list[Row]]]:
    """For all days and for each season: the figures, and their differences from the partner's."""
    if not seeds:
        return
    index = seeds[0].index
    season = np.array(SEASONS)[index.month % 12 // 3]
    periods = {"all": season != ""} | {s: season == s for s in SEASONS if not definition.sampled}
    for period, chosen in periods.items():
        if not chosen.any():
            continue
        ours = _resampled(seeds, chosen)
        row = {"days": chosen.sum(), "seeds": len(seeds)} | {k: v[0] for k, v in ours.items()}
        row |= pd.DataFrame(each["top"][chosen].max() for each in seeds).mean().to_dict()
        differences = []
        if partner:
            theirs = _resampled(partner, chosen)
            with np.errstate(divide="ignore", invalid="ignore"):
                ratio = np.abs(ours[definition.figure] / theirs[definition.figure])
            row |= _with_interval(definition.ratio, ratio)
            differences = [
                {"figure": key} | _with_interval("difference", ours[key] - theirs[key])
                for key in (ours if period == "all" else ())
            ]
        yield period, row, differences


def _resampled(seeds: list[pd.DataFrame], chosen: np.ndarray) -> dict[str, np.ndarray]:
    """Each figure as it is, and then for each resample. All runs resample the same weeks."""
    totals = (reduce(add, (each["total"] for each in seeds)) / len(seeds))[chosen]
    weeks = totals.groupby(week_numbers(totals.index)).sum(min_count=1)
    return of_totals(dict(zip(weeks, (_counts(len(weeks)) @ weeks.to_numpy()).T, strict=True)))


@cache
def _counts(weeks: int) -> np.ndarray:
    drawn = np.random.default_rng(0).multinomial(weeks, np.full(weeks, 1 / weeks), RESAMPLES)
    return np.vstack([np.ones(weeks), drawn[: RESAMPLES * (weeks > 1)]])


def _with_interval(name: str, values: np.ndarray) -> Row:
    known = len(values) > 1 and np.isfinite(values).all()
    low, high = np.quantile(values[1:], QUANTILES) if known else (np.nan, np.nan)
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}


def _beside_paper(main: pd.DataFrame) -> pd.DataFrame:
    """The paper names no objective and no period, so only ratios can be compared.

    Its Gauss row is linear interpolation to four decimals, so our ratios are over linear's.
    """
    columns = ["rmse_kw", "mae_kw"]
    ours = main.query("period == 'all' and lookahead == 'full' and controller == 'default'")
    ours = ours[ours.method != "truth"].rename(columns=lambda name: name.removeprefix("battery_"))
    theirs = published("table3").assign(pv="published").replace({"Gauss": "linear"})
    both = pd.concat([theirs, ours.reindex(columns=theirs.columns)], ignore_index=True)
    linear = both[both.method == "linear"].set_index("pv").loc[both.pv, columns].to_numpy()
    both[["rmse_over_linear", "mae_over_linear"]] = both[columns] / linear
    return both[["pv", *both.columns.drop("pv")]]
