"""Table 3: the error in battery power, from the rural scenario."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers.core import mae, rmse
from finestep.scenarios.case import rural_case
from finestep.scenarios.figures import battery_kw
from finestep.scenarios.training import trained
from finestep.scenarios.world import hourly_profiles, simulate

from ..parallel import Row, rows_of
from ..setting import Setting
from .protocol import STATIC, beside_published, over_seeds, paper_recipe

WEEKS = ("2016-04-11", "2016-01-18", "2016-07-18", "2016-10-10")


def table3(setting: Setting) -> dict[str, pd.DataFrame]:
    """The paper names no objective and no period, so only its ratios can be compared."""
    weeks, days = setting.pick((WEEKS[:1], 1), (WEEKS, 7), (WEEKS, 7))
    # One model learns from all profiles here, so its first phase needs more steps.
    longer = setting.pick({}, {"steps": 800, "later_share": 0.25}, {})
    learned: dict[str, dict[str, Any]] = {
        **{name: paper_recipe(setting) | longer | {"attention": name} for name in ("S+C", "S_C")},
        "gat": {"steps": 4} if setting.size == "quick" else {},
    }
    cases = [("truth", None, 0), *((name, options, 0) for name, options in STATIC.items())]
    cases += [("gat, untrained", {"steps": 0}, 0)]
    cases += [
        (name, options, seed)
        for name, options in learned.items()
        for seed in range(setting.pick(1, 2, 12))
    ]
    rural_case()  # reads the grid once, for all workers
    runs = rows_of(_run, [(*case, weeks, days) for case in cases], "Simulating")
    truth, rows = runs.power_kw[0], []
    for span, part in {"default week": slice(1), "four weeks": slice(None)}.items():
        for run in runs.iloc[1:].itertuples():
            pair = np.concatenate(run.power_kw[part]), np.concatenate(truth[part])
            rows.append(
                {
                    "span": span,
                    "method": run.method,
                    "seed": run.seed,
                    "rmse_kw": rmse(*pair),
                    "mae_kw": mae(*pair),
                }
            )
    table = beside_published(over_seeds(pd.DataFrame(rows), ["span", "method"]), "table3")
    linear_kw = table.span.map(table[table.method == "Linear"].set_index("span").rmse_kw)
    gauss_kw = table.published_rmse_kw[table.method == "Gauss"].iloc[0]
    ratios = {
        "rmse_over_linear": table.rmse_kw / linear_kw,
        "published_over_gauss": table.published_rmse_kw / gauss_kw,
    }
    return {"gat3": table.assign(**ratios)}


def _run(
    name: str, options: dict[str, Any] | None, seed: int, weeks: tuple[str, ...], days: int
) -> Iterator[Row]:
    cases = [rural_case(week, days) for week in weeks]
    if options is not None and "method" not in options:
        raw = options.get("recipe", options.get("preset")) == "paper"
        model = trained("gat", hourly_profiles(cases[0]), seed=seed, **options)
        options = {"method": model, "conserve": not raw}
    powers_kw = [battery_kw(simulate(case, options)).to_numpy() for case in cases]
    yield {"method": name, "seed": seed, "power_kw": powers_kw}
