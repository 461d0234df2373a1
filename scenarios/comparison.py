"""Running several methods on one case, side by side where that saves time."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor, cpu_count
from threadpoolctl import threadpool_limits

from finestep.resamplers import METHODS, Model
from finestep.resamplers.core import track

from .case import Case
from .choices import Choices
from .forecasts import days_of, issue_forecasts
from .observation import ProfileForecast
from .runs import Run
from .training import folds, train
from .upsampling import (
    Models,
    coarse_profiles,
    method_options,
    upsampled_forecasts,
    upsampled_profiles,
)
from .world import simulate

MEASURING, FORECAST_ONLY = "auto-measuring", "forecast-only"
DEFAULT_METHODS = f"hold,linear,spline,gp,gat,auto,realistic,{MEASURING}"
# A further process has to import everything anew, which pays only for more steps than this.
_LONG_STEPS = 15_000


@dataclass(frozen=True)
class Variant:
    method: str
    training: dict[str, Any] = field(default_factory=dict)
    measures: bool = False


_VARIANTS = {
    "gat-untrained": Variant("gat", {"steps": 0}),
    MEASURING: Variant("auto", measures=True),
    FORECAST_ONLY: Variant("truth"),
}
VARIANT_METHODS = {name: each.method for name, each in _VARIANTS.items() if name != FORECAST_ONLY}


def installed_methods() -> tuple[list[str], str]:
    """The default methods that can run here, and a sentence on any that cannot."""
    names = DEFAULT_METHODS.split(",")
    missing = [name for name in names if name in METHODS and not METHODS[name].installed]
    note = (
        f"Left out, as PyTorch is not installed: {', '.join(missing)}. "
        'For that, run pip install ".[torch]" in finestep\'s folder.'
    )
    return [name for name in names if name not in missing], note if missing else ""


def run_methods(case: Case, choices: Choices) -> dict[str, pd.DataFrame]:
    """Each method's run.

    Those that need torch or the user's code run here, where their progress and their errors
    show. If the work is long, the others run in further processes meanwhile.
    """
    names = [*choices.methods, *choices.user_methods]
    if choices.forecast != "perfect":
        names.append(FORECAST_ONLY)
    issued = _issued(case, choices) if Run(forecast=choices.forecast).has_issued_forecasts else None
    run = partial(run_method, case, choices=choices, issued=issued)
    long = len(names) * len(case.quarters) > _LONG_STEPS
    elsewhere = [name for name in names if long and _is_light(name, choices)]
    # loky neither forks, which is unsafe beside threads, nor runs the user's script again.
    workers = ProcessPoolExecutor(max(min(cpu_count(), len(elsewhere)), 1))
    try:
        pending = {name: workers.submit(run, name) for name in elsewhere}
        ordered = sorted(names, key=pending.__contains__)
        runs = {
            name: pending[name].result() if name in pending else run(name)
            for name in track(ordered, "Simulating", len(names), logged=long)
        }
    finally:
        workers.shutdown(kill_workers=True)
    return {name: runs[name] for name in names}


def run_method(
    case: Case,
    name: str,
    choices: Choices | None = None,
    issued: dict[int, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """One run. "truth" is the reference, whose controller always knows the true quarters."""
    choices = choices or Choices([name])
    variant, controller = _VARIANTS.get(name, Variant(name)), choices.only_controller
    forecast = "perfect" if name == "truth" else choices.forecast
    run = Run(controller=controller, forecast=forecast, measures=variant.measures)
    run = run.changed(method=variant.method)
    with threadpool_limits(1):  # worlds run side by side, and give the same on any machine
        source = _source(case, run, choices, _models(case, name, choices), issued)
        return simulate(case, source, choices.controller(controller), run.measures)


def _is_light(name: str, choices: Choices) -> bool:
    method = _VARIANTS.get(name, Variant(name)).method
    if method in choices.user_methods or choices.user_controllers:
        return False
    return method == "truth" or not METHODS[method].needs_torch


def _models(case: Case, name: str, choices: Choices) -> Models:
    variant = _VARIANTS.get(name, Variant(name))
    method = choices.method(variant.method)
    return {
        fold: train(case, method, "1h", fold, **variant.training)
        for fold in ([] if method == "truth" else folds(case, method, causal=False))
    }


def _issued(case: Case, choices: Choices) -> dict[int, pd.DataFrame]:
    own = choices.user_forecasts.get(choices.forecast)
    return issue_forecasts(coarse_profiles(case), own, days_of([case.quarters]))


def _source(
    case: Case, run: Run, choices: Choices, models: Models, issued: dict[int, pd.DataFrame] | None
) -> dict[str, Any] | ProfileForecast:
    """The options of Resampler entities where they can do the job, and else what is done now."""
    method = choices.method(run.method)
    if (
        run.forecast == "perfect"
        and isinstance(method, str)
        and method in METHODS
        and len(models) < 2
    ):
        trained = [model for model in models.values() if isinstance(model, Model)]
        return {"method": trained[0]} if trained else method_options(run.method)
    profiles = case.feeder.profiles
    if run.method != "truth":
        profiles = upsampled_profiles(case, run, method, models)
    seen = None
    if run.has_issued_forecasts:
        seen = upsampled_forecasts(case, run, method, models, issued or _issued(case, choices))
    return ProfileForecast(profiles, run.forecast == "persistence", issued=seen)
