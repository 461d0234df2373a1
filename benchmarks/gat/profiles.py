"""Table 2: simbench's profiles, from hourly samples to quarters."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from finestep.adapters.grid.reading import read_feeder
from finestep.scenarios.case import RURAL

from ..parallel import Row, rows_of
from ..setting import Setting
from .curves import curve_rows, split_off_curves, write_curves
from .protocol import (
    STATIC,
    DayWindows,
    beside_published,
    over_seeds,
    paper_recipe,
    resuming,
    scored,
)

KEYS = ["data", "split", "method"]


def profile_days() -> dict[str, dict[str, DayWindows]]:
    profiles = read_feeder(RURAL).profiles.drop(columns="PV8")  # not in the paper
    return {name: DayWindows.of(column, 4, 25).split(0.6) for name, column in profiles.items()}


def table2(setting: Setting) -> dict[str, pd.DataFrame]:
    return _tables("gat2", setting, ("S+C", "S_C"), seeds=setting.pick(1, 1, 12))


def table2_full(setting: Setting) -> dict[str, pd.DataFrame]:
    """The paper's best model with the paper's own network and schedule, for one seed."""
    full = replace(setting, size=setting.pick("quick", "paper", "paper"))
    return _tables("gat2_full", full, ("S_C",), seeds=1)


def _tables(
    name: str, setting: Setting, attentions: tuple[str, ...], seeds: int
) -> dict[str, pd.DataFrame]:
    cases = [
        (setting, attentions, data, parts, seed)
        for data, parts in profile_days().items()
        for seed in range(seeds)
    ]
    runs, curves = split_off_curves(rows_of(_run, cases, "Training"))
    write_curves(setting.out / f"{name}_curves.png", curves)
    table = beside_published(over_seeds(runs, KEYS), "table2")
    means = table.drop(columns="data").groupby(KEYS[1:], sort=False).mean().reset_index()
    return {name: table, f"{name}_curves": curves, f"{name}_means": means}


def _run(
    setting: Setting,
    attentions: tuple[str, ...],
    data: str,
    parts: dict[str, DayWindows],
    seed: int,
) -> Iterator[Row]:
    train = parts["train"]
    rows = [row for name, options in STATIC.items() for row in scored(parts, name, **options)]
    for attention in attentions:
        options = paper_recipe(setting) | {"window": 25}
        with resuming(train, attention=attention, seed=seed, **options) as fitted:
            for phase, suffix in enumerate((", phase 1", ", phase 2", ""), 1):
                model = fitted(phases=phase)
                rows += scored(parts, attention + suffix, method=model, conserve=False)
                rows += curve_rows(model, attention)
            guarded = fitted(guarded=True)
            rows += scored(parts, f"{attention}, guarded", method=guarded, conserve=False)
    brief = {"steps": 4} if setting.size == "quick" else {}
    rows += scored(parts, "gat", method=train.fit("gat", seed=seed, **brief))
    return ({"data": data, "seed": seed} | row for row in rows)
