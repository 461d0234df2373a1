"""What a worker does, beside training and upsampling: forecast, and simulate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from finestep.resamplers import draws
from finestep.scenarios.case import Case
from finestep.scenarios.choices import Choices
from finestep.scenarios.forecasts import days_of, issue_forecasts
from finestep.scenarios.loop import run_loop
from finestep.scenarios.measured import GENERATION
from finestep.scenarios.observation import ProfileForecast
from finestep.scenarios.runs import Run
from finestep.scenarios.upsampling import coarse_profiles
from finestep.scenarios.user_code import UserCode

from .protocol import Span


def forecast(
    case: Case, step: str, own: UserCode | None, spans: list[Span]
) -> dict[int, pd.DataFrame]:
    days = days_of(span.simulated for span in spans)
    return issue_forecasts(coarse_profiles(case, step), own, days)


def simulate_run(
    case: Case,
    run: Run,
    spans: list[Span],
    choices: Choices,
    upsampled: pd.DataFrame | None = None,
    issued: dict[int, np.ndarray] | None = None,
) -> pd.DataFrame:
    """`upsampled` is from the true coarse values, and `issued` from their forecasts."""
    truth = case.feeder.profiles
    profiles = truth if upsampled is None else upsampled
    if run.upsampled != "both":
        kinds = case.feeder.elements.groupby("profile").kind.first()
        chosen = ~kinds.isin(GENERATION) if run.upsampled == "load" else kinds == run.upsampled
        profiles = profiles.assign(**truth[kinds.index[~chosen]])
    possible = draws(coarse_profiles(case, run.step), "15min", run.draws) if run.draws else ()
    known = ProfileForecast(profiles, run.forecast == "persistence", possible, issued)
    case, controller = case.with_battery_size(run.battery_size), choices.controller(run.controller)
    parts = []
    for span in spans:
        part = run_loop(replace(case, quarters=span.simulated), known, controller, run.measures)
        parts.append(part.iloc[span.warm_up :])
    return pd.concat(parts).astype("float32")
