"""Tables 1, 5 and 6: phases and attention variants on measured data. They share their runs."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from finestep import resamplers
from finestep.adapters.cache import cache_path, cached
from finestep.resamplers import downsample
from finestep.resamplers.core import SavedModel
from finestep.resamplers.upsamplers.gat import ATTENTIONS

from ..accuracy.series import IRRADIANCE
from ..parallel import Row, rows_of
from ..setting import Setting
from . import diffusion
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

POINTS, FACTOR = 97, 3
# For each of the paper's data sets: what stands in for it, its files, and the fine step. Where
# the data is not as fine as 5 minutes, the factor of 3 is kept.
STAND_INS = {
    "WPuQ": (
        "a French and a UK house, 15 to 5 min",
        ("test/load_ucihousehold_1min", "test/load_ideal175_1min"),
        "5min",
    ),
    "PV-Live": ("three other months of PV-Live, 15 to 5 min", IRRADIANCE, "5min"),
    "Wind": (
        "La Haute Borne's turbines, 30 to 10 min",
        ("test/wind_lahauteborneturbines_10min",),
        "10min",
    ),
    "MPVBench": ("AEW's two plants, 45 to 15 min", ("test/pv_aew_15min",), "15min"),
}


def table1(setting: Setting) -> dict[str, pd.DataFrame]:
    runs, curves = _runs(setting)
    write_curves(setting.out / "gat1_curves.png", curves)
    table = beside_published(over_seeds(runs, ["data", "split", "method"]), "table1")
    stand_ins = [STAND_INS[name][0] for name in table.data]
    return {"gat1": table.assign(stand_in=stand_ins), "gat1_curves": curves}


def table5(setting: Setting) -> dict[str, pd.DataFrame]:
    return {"gat5": _significance(_runs(setting)[0], "table5")}


def table6(setting: Setting) -> dict[str, pd.DataFrame]:
    return {"gat6": _significance(_runs(setting)[0], "table6")}


def _significance(runs: pd.DataFrame, table: str) -> pd.DataFrame:
    """The paper's comparisons, and ours against its best, by paired t-tests over seeds."""
    pairs = pd.read_csv(Path(__file__).with_name("published") / f"{table}.csv")
    pairs = pairs[["method", "against"]].drop_duplicates().to_numpy().tolist()
    pairs += [[ours, "S_C, phase 3"] for ours in ("spline", "auto", "gat")]
    by_seed = runs.set_index(["data", "split", "method", "seed"]).sort_index()
    rows = []
    for metric, (method, against), data, split in product(
        ("rmse", "pcc"), pairs, STAND_INS, ("train", "test")
    ):
        first, second = (by_seed[metric][data, split, name] for name in (method, against))
        p = ttest_rel(first, second).pvalue if (first - second).std() > 0 else 1.0
        labels = {"metric": metric, "method": method, "against": against, "data": data}
        rows.append(labels | {"split": split, "p": p, "difference": (first - second).mean()})
    return beside_published(pd.DataFrame(rows).assign(seeds=runs.seed.nunique()), table)


def _runs(setting: Setting) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores and the loss curves."""
    days = {name: _days(setting, files, step) for name, (_, files, step) in STAND_INS.items()}
    cases = [
        (setting, name, days[name], seed) for name in days for seed in range(setting.pick(2, 2, 12))
    ]
    inputs = setting.size.encode() + b"".join(each.truth.tobytes() for each in days.values())
    code = [*Path(resamplers.__file__).parent.rglob("*.*[ys]"), *Path(__file__).parent.glob("*.py")]
    rows = cached(
        cache_path("gat1", inputs, code, ["torch"]),
        lambda: rows_of(_run, cases, "Training"),
        lambda runs, path: SavedModel("cache", "runs", runs.to_dict("list"), {}).write(path),
        lambda path: pd.DataFrame(SavedModel.read(path).settings),
    )
    return split_off_curves(rows)


def _days(setting: Setting, files: tuple[str, ...], step: str) -> DayWindows:
    frames = [downsample(setting.measured(name), step) for name in files]
    parts = [
        DayWindows.of(column, FACTOR, POINTS)
        for frame in frames
        for name, column in frame.items()
        if "tilted" not in name
    ]
    windows = np.concatenate([part.truth for part in parts])[: setting.pick(10, None, None)]
    return DayWindows(windows, FACTOR, parts[0].fine_step)


def _run(setting: Setting, data: str, days: DayWindows, seed: int) -> Iterator[Row]:
    parts = days.split(0.7, np.random.default_rng(seed).permutation(len(days.truth)))
    train = parts["train"]
    rows = [row for name, options in STATIC.items() for row in scored(parts, name, **options)]
    # For this table the paper keeps each phase's best, whatever the phase before has reached.
    options = paper_recipe(setting) | {"window": POINTS, "early_stop": False, "seed": seed}
    options |= setting.pick({"batch": 2}, {"batch": 8, "steps": 100}, {})  # its windows are long
    for attention in ATTENTIONS:
        with resuming(train, attention=attention, **options) as fitted:
            for phase in (1, 2, 3):
                model = fitted(phases=phase)
                rows += scored(parts, f"{attention}, phase {phase}", method=model, conserve=False)
                rows += curve_rows(model, attention)
    brief = {"steps": 4} if setting.size == "quick" else {}
    rows += scored(parts, "gat", method=train.fit("gat", seed=seed, **brief))
    brief = diffusion.options(setting) | setting.pick({}, {"steps": 400}, {})
    model = train.fit("csdi", fine=train.frame(), seed=seed, **brief)
    # RMSE scores a guess, and a diffusion model's guess is the mean of its draws.
    rows += scored(parts, "CSDI", draws=diffusion.DRAWS, method=model)
    return ({"data": data, "seed": seed} | row for row in rows)
