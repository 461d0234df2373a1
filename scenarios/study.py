"""Running several methods on one case, on all cores."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from finestep.resamplers import METHODS
from finestep.resamplers.core import check_choice, method_class, track

from .case import Case
from .observation import HORIZON
from .training import fitted, needs_hold_out, trains
from .world import simulate

DEFAULT_METHODS = "truth,hold,linear,spline,gp,gat,auto,realistic"
_VARIANTS = {"gat-untrained": ("gat", {"steps": 0})}


def method_options(name: str) -> dict[str, Any]:
    """`linear` is the textbook one, which does not keep each hour's energy."""
    return {"method": name, "conserve": name != "linear"}


def _series_options(case: Case, name: str) -> dict[str, Any] | None:
    if name == "truth":
        return None
    method, options = _VARIANTS.get(name, (name, {}))
    if not _trains(name):
        return method_options(name)
    # The controller looks a horizon past the run's last quarter.
    seen = slice(case.quarters.start, case.quarters.stop + HORIZON)
    scored = seen if needs_hold_out(method, causal=False) else None
    return {"method": fitted(method, case.feeder.profiles, "1h", scored, **options)}


def _trains(name: str) -> bool:
    return name in _VARIANTS or (name in METHODS and trains(name))


def method_names(listed: str | Iterable[str], variants: Iterable[str] = _VARIANTS) -> list[str]:
    """The checked names, with "truth" first. Refuses a method that needs what is not installed."""
    names = listed.lower().replace(",", " ").split() if isinstance(listed, str) else list(listed)
    for name in names:
        check_choice("method", name, ["truth", *METHODS, *variants])
        if name != "truth":
            method_class(_VARIANTS[name][0] if name in _VARIANTS else name)
    return list(dict.fromkeys(["truth", *names]))


def installed_methods(listed: str) -> tuple[list[str], str]:
    """The names that can run here, and a sentence on those that cannot, if there are any."""
    names = listed.split(",")
    missing = [name for name in names if name in METHODS and not METHODS[name].installed]
    note = (
        f"Left out, as PyTorch is not installed: {', '.join(missing)}. "
        'For that, run pip install ".[torch]" in finestep\'s folder.'
    )
    return method_names(name for name in names if name not in missing), note if missing else ""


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
