"""From stored runs to tables, with paired intervals from resampling the weeks or days."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers.core import Array
from finestep.scenarios.bootstrap import bootstrapped, interval
from finestep.scenarios.figures import by_day
from finestep.scenarios.runs import Run

from .protocol import VERSION
from .study import Study
from .tables import StudyTable

SEASONS = ("winter", "spring", "summer", "autumn")
_PAPERS_TABLE = Path(__file__).parents[1] / "gat" / "published" / "table3.csv"
Row = dict[str, Any]


class Scores:
    """The figures of a study's stored runs."""

    def __init__(self, study: Study, paths: Mapping[Run, Path]) -> None:
        self.study, self._paths = study, paths
        self._days: dict[Run, list[pd.DataFrame]] = {}

    def days(self, run: Run) -> list[pd.DataFrame]:
        """`by_day` for each seed. Empty if any has failed, or the reference has."""
        if run not in self._days:
            seeds = [run.changed(seed=seed) for seed in self.study.seeds(run.method)]
            paths = [self._paths[each] for each in (run.reference, *seeds)]
            self._days[run] = []
            if all(path.is_file() for path in paths):
                truth, *runs = (pd.read_parquet(path).astype(float) for path in paths)
                case = self.study.cases[run.pv].with_battery_size(run.battery_size)
                objective = self.study.choices.controller(run.controller).objective
                self._days[run] = [by_day(each, truth, case, objective) for each in runs]
        return self._days[run]

    def tables(self, definitions: Mapping[str, StudyTable]) -> dict[str, pd.DataFrame]:
        result, intervals = {}, []
        for name, definition in definitions.items():
            rows = []
            for run in definition.runs(self.study):
                label, partner = self._label(run, definition), definition.partner(run)
                if not self.days(run):
                    rows.append(label | {"period": "all", "status": "failed"})
                for period, row, differences in _rows(
                    definition, self.days(run), self.days(partner)
                ):
                    rows.append(label | {"period": period, "status": "done"} | row)
                    if period == "all" and run != partner:
                        intervals += [{"table": name} | asdict(run) | each for each in differences]
            result[name] = pd.DataFrame(rows).assign(protocol=VERSION)
        if intervals:
            result["mpc_intervals"] = pd.DataFrame(intervals).drop(columns=["seed", "sampled"])
        if "mpc" in result and "default" in self.study.controllers:
            result["mpc_paper"] = _beside_paper(result["mpc"])
        return result

    def _label(self, run: Run, definition: StudyTable) -> Row:
        """The fields that name a row. Where a controller reads no forecast, what it knows."""
        known = self.study.choices.controller(run.controller).knows
        fields = asdict(run) | {"forecast": run.forecast if known is None else known}
        return {key: fields[key] for key in ["pv", *definition.varies, "controller", "forecast"]}


def _rows(
    definition: StudyTable, seeds: list[pd.DataFrame], partner: list[pd.DataFrame]
) -> Iterator[tuple[str, Row, list[Row]]]:
    """For all days and for each season: the figures, and their differences from the partner's."""
    if not seeds:
        return
    season = np.array(SEASONS)[seeds[0].index.month % 12 // 3]
    periods = {"all": season != ""} | {s: season == s for s in SEASONS if not definition.sampled}
    for period, chosen in periods.items():
        if not chosen.any():
            continue
        ours = bootstrapped(*(days[chosen] for days in seeds))
        row = {"days": chosen.sum(), "seeds": len(seeds)} | {k: v[0] for k, v in ours.items()}
        differences = []
        if partner:
            theirs = bootstrapped(*(days[chosen] for days in partner))
            with np.errstate(divide="ignore", invalid="ignore"):
                ratio = definition.compare(ours[definition.figure], theirs[definition.figure])
            row |= _with_interval(definition.ratio, ratio)
            differences = [
                {"figure": key} | _with_interval("difference", ours[key] - theirs[key])
                for key in (ours if period == "all" else ())
            ]
        yield period, row, differences


def _with_interval(name: str, values: Array) -> Row:
    low, high = interval(values)
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}


def _beside_paper(main: pd.DataFrame) -> pd.DataFrame:
    """The paper names no objective and no period, so only ratios can be compared.

    Its Gauss row is linear interpolation to four decimals, so our ratios are over linear's.
    """
    columns = ["rmse_kw", "mae_kw"]
    ours = main.query("period == 'all' and lookahead == 'full' and controller == 'default'")
    ours = ours[ours.method != "truth"].rename(columns=lambda name: name.removeprefix("battery_"))
    theirs = pd.read_csv(_PAPERS_TABLE).assign(pv="published").replace({"Gauss": "linear"})
    both = pd.concat([theirs, ours.reindex(columns=theirs.columns)], ignore_index=True)
    linear = both[both.method == "linear"].set_index("pv").loc[both.pv, columns].to_numpy()
    both[["rmse_over_linear", "mae_over_linear"]] = both[columns] / linear
    return both[["pv", *both.columns.drop("pv")]]
