"""Table 2: simbench's profiles, from hourly samples to quarters."""

from collections.abc import Iterator

import pandas as pd

from finestep.adapters.grid.reading import read_feeder
from finestep.scenarios.case import RURAL

from ..parallel import Row, rows_of
from ..setting import Setting
from .protocol import STATIC, DayWindows, beside_published, over_seeds, paper_recipe, scored

KEYS = ["data", "split", "method"]


def profile_days() -> dict[str, dict[str, DayWindows]]:
    profiles = read_feeder(RURAL).profiles.drop(columns="PV8")  # not in the paper
    return {name: DayWindows.of(column, 4, 25).split(0.6) for name, column in profiles.items()}


def table2(setting: Setting) -> dict[str, pd.DataFrame]:
    seeds = range(setting.pick(1, 2, 12))
    cases = [
        (setting, name, parts, seed) for name, parts in profile_days().items() for seed in seeds
    ]
    table = beside_published(over_seeds(rows_of(_run, cases, "Training"), KEYS), "table2")
    return {
        "gat2": table,
        "gat2_means": table.drop(columns="data").groupby(KEYS[1:], sort=False).mean().reset_index(),
    }


def _run(setting: Setting, data: str, parts: dict[str, DayWindows], seed: int) -> Iterator[Row]:
    train = parts["train"]
    rows = [row for name, options in STATIC.items() for row in scored(parts, name, **options)]
    for attention in ("S+C", "S_C"):
        options = paper_recipe(setting) | {"window": 25}
        model = train.fit("gat", attention=attention, seed=seed, **options)
        rows += scored(parts, attention, method=model, conserve=False)
    brief = {"steps": 4} if setting.size == "quick" else {}
    rows += scored(parts, "gat", method=train.fit("gat", seed=seed, **brief))
    return ({"data": data, "seed": seed} | row for row in rows)
