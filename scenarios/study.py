"""Running several methods on one case, on all cores."""

from collections.abc import Callable, Iterable
from functools import partial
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
from finestep.resamplers.progress import track

from .case import Case
from .world import HORIZON, hourly_profiles, simulate

DEFAULT_METHODS = "truth,hold,linear,spline,gp,gat,auto,realistic"


def trained(
    method: str, case: Case, fine: pd.DataFrame | None = None, **options: Any
) -> dict[str, Any]:
    """One model for all hourly profiles, trained once for this data and this code."""
    hours = hourly_profiles(case)
    inputs = b"".join(np.asarray(data).tobytes() for data in (hours, 0 if fine is None else fine))
    code = Path(resamplers.__file__).parent.rglob("*.py")
    path = cache_path(method, inputs + repr(options).encode(), code, ["torch"])
    model = cached(
        path, lambda: fit(method, hours, "15min", fine=fine, **options), Model.save, load
    )
    return {"method": model}


def _supervised(method: str, case: Case) -> dict[str, Any]:
    """Trained on the true quarters of other days than the controller ever looks at."""
    fine = case.feeder.profiles.copy()
    fine.iloc[case.quarters.start : case.quarters.stop + HORIZON] = np.nan
    return trained(method, case, fine)


# The options of `Series`, for each name that means more than the method of that name.
_SPECIAL: dict[str, Callable[[Case], dict[str, Any] | None]] = {
    "truth": lambda case: None,
    "linear": lambda case: {"method": "linear", "conserve": False},  # the textbook one
    "gat": partial(trained, "gat"),
    "gat-untrained": partial(trained, "gat", steps=0),
    "csdi": partial(_supervised, "csdi"),
}


def method_names(listed: str | Iterable[str]) -> list[str]:
    """The checked names, with "truth" first."""
    names = listed.lower().replace(",", " ").split() if isinstance(listed, str) else list(listed)
    for name in names:
        check_choice("method", name, _SPECIAL | METHODS)
    return list(dict.fromkeys(["truth", *names]))


def run_method(case: Case, name: str) -> pd.DataFrame:
    with threadpool_limits(1):  # worlds run side by side, and give the same on any machine
        return simulate(case, _SPECIAL[name](case) if name in _SPECIAL else {"method": name})


def run_methods(case: Case, names: list[str]) -> dict[str, pd.DataFrame]:
    """Each method's run. Those that train run here, where their progress can be shown."""
    here = [name for name in names if name.startswith(("gat", "csdi"))]
    elsewhere = [name for name in names if name not in here]
    workers = Parallel(min(cpu_count(), len(elsewhere)), return_as="generator", pre_dispatch="all")
    pending = workers(delayed(run_method)(case, name) for name in elsewhere)
    runs = {name: run_method(case, name) for name in here}
    runs |= zip(elsewhere, track(pending, "Simulating", len(elsewhere)), strict=True)
    return {name: runs[name] for name in names}
