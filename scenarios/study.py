"""Running several methods on one case, on all cores."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from finestep import resamplers
from finestep.adapters.cache import cache_path, cached
from finestep.resamplers import METHODS, Model, fit, load
from finestep.resamplers.errors import check_choice
from finestep.resamplers.methods import method_class
from finestep.resamplers.progress import track

from .case import Case
from .moment import HORIZON
from .world import hourly_profiles, simulate

DEFAULT_METHODS = "truth,hold,linear,spline,gp,gat,auto,realistic"
_VARIANTS = {"gat-untrained": ("gat", {"steps": 0})}


def trained(
    method: str, coarse: pd.DataFrame, fine: pd.DataFrame | None = None, **options: Any
) -> Model:
    """One model for all profiles, trained once for this data and this code."""
    inputs = b"".join(np.asarray(data).tobytes() for data in (coarse, 0 if fine is None else fine))
    inputs += repr((options, coarse.index[:2], list(coarse))).encode()
    path = cache_path(method, inputs, Path(resamplers.__file__).parent.rglob("*.py"), ["torch"])
    return cached(
        path, lambda: fit(method, coarse, "15min", fine=fine, **options), Model.save, load
    )


def method_options(name: str) -> dict[str, Any]:
    """`linear` is the textbook one, which does not keep each hour's energy."""
    return {"method": name, "conserve": name != "linear"}


def _series_options(case: Case, name: str) -> dict[str, Any] | None:
    if name == "truth":
        return None
    method, options = _VARIANTS.get(name, (name, {}))
    if not _trains(name):
        return method_options(name)
    fine = None
    if method_class(method).needs_fine:  # of other days than the controller ever looks at
        fine = case.feeder.profiles.copy()
        fine.iloc[case.quarters.start : case.quarters.stop + HORIZON] = np.nan
    return {"method": trained(method, hourly_profiles(case), fine, **options)}


def _trains(name: str) -> bool:
    if name not in METHODS:
        return name in _VARIANTS
    return method_class(name).trains_itself or method_class(name).needs_fine


def method_names(listed: str | Iterable[str]) -> list[str]:
    """The checked names, with "truth" first."""
    names = listed.lower().replace(",", " ").split() if isinstance(listed, str) else list(listed)
    for name in names:
        check_choice("method", name, ["truth", *METHODS, *_VARIANTS])
    return list(dict.fromkeys(["truth", *names]))


def run_method(case: Case, name: str) -> pd.DataFrame:
    with threadpool_limits(1):  # worlds run side by side, and give the same on any machine
        return simulate(case, _series_options(case, name))


def run_methods(case: Case, names: list[str]) -> dict[str, pd.DataFrame]:
    """Each method's run. Those that train run here, where their progress can be shown."""
    here = [name for name in names if _trains(name)]
    elsewhere = [name for name in names if name not in here]
    workers = Parallel(min(cpu_count(), len(elsewhere)), return_as="generator", pre_dispatch="all")
    pending = workers(delayed(run_method)(case, name) for name in elsewhere)
    runs = {name: run_method(case, name) for name in here}
    runs |= zip(elsewhere, track(pending, "Simulating", len(elsewhere)), strict=True)
    return {name: runs[name] for name in names}
