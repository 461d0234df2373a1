"""The paper's choices of λ and update counts, and ours where we depart from it."""

from itertools import product
from typing import Any

import pandas as pd

from finestep.resamplers import fit
from finestep.resamplers.core import rmse, track

from ..setting import Setting
from .baselines import pandas_linear
from .generator import own_output

UPDATES = (1, 2, 5, 10)
AS_PUBLISHED = {"stride": 1, "sigmoid": True, "generator_rate": 5e-5, "critic_rate": 5e-5}


def sweep(truth: pd.Series, data: pd.Series, setting: Setting) -> pd.DataFrame:
    """Each variant's error on hidden values, and how much its losses still move at the end."""
    hidden = truth.where(data.isna())
    line = rmse(pandas_linear(data), hidden)
    runs = list(product(_variants(setting), range(setting.pick(1, 2, 5))))
    rows = []
    for options, seed in track(runs, "Sweeping wgan", len(runs)):
        model: Any = fit("wgan", data, seed=seed, **options)
        late = pd.DataFrame(model.losses.curves).iloc[len(model.losses.steps) // 2 :]
        rows.append(
            {
                "variant": " ".join(f"{key}={value}" for key, value in options.items()),
                "over_interpolate": rmse(own_output(data, model), hidden) / line,
                "critic_loss_sd": late.critic.std(),
                "generator_loss_sd": late.generator.std(),
            }
        )
    seeds = pd.DataFrame(rows).groupby("variant", sort=False)
    table = seeds.mean().reset_index()
    table.insert(2, "spread", seeds.over_interpolate.std().to_numpy())
    return table


def _variants(setting: Setting) -> list[dict[str, Any]]:
    pairs = [(g, c) for g, c in product(UPDATES, UPDATES) if (g, c) != (5, 2)]
    one_changed = [(g, c) for g, c in pairs if g == 5 or c == 2]
    counts = setting.pick(one_changed, one_changed, pairs)
    brief: list[dict[str, Any]] = [
        {},
        {"penalty": 5},
        {"penalty": 20},
        {"sigmoid": True},
        {"stride": 1},
    ]
    brief += [{"generator_updates": g, "critic_updates": c} for g, c in counts]
    brief_length, full_length = ({"batches": setting.pick(n // 50, n, 3 * n)} for n in (500, 1500))
    as_published = AS_PUBLISHED | setting.pick(full_length, full_length, {"epochs": 50})
    return [
        *(options | brief_length for options in brief),
        *({"sigmoid": sigmoid} | full_length for sigmoid in (False, True)),
        as_published,
    ]
