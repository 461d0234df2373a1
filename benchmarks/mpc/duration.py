"""How long a study will take, roughly: from times on one core of a server of 2026."""

import math
from collections.abc import Sequence

from finestep.adapters.grid.whole import WholeNet
from finestep.scenarios.runs import Run
from finestep.scenarios.training import folds

from .study import Study

_START_S = 10.0  # for the workers to load finestep
_RUN_S = 0.2  # to set up a run, store it and score it
_STEP_MS, _BUS_MS, _PANDAPOWER_MS = 0.06, 0.001, 40.0  # without the controller's own time
_TRAINING_S = {"gat": 27.0, "unet": 21.0, "csdi": 15.0}  # of one model
_UPSAMPLING_S = {"csdi": 3.5, "gat": 0.9, "unet": 0.6}  # of a profile's year
_OTHER_UPSAMPLING_S = 0.04
_YEAR_STEPS = 35_136


def announcement(study: Study, runs: Sequence[Run], workers: int) -> str:
    """A sentence on the runs that are still to do."""
    core_s = _core_seconds(study, runs)
    shared = f", or {_in_words(core_s / workers)} on {workers}" if workers > 1 else ""
    choices = study.choices
    own = choices.user_methods or choices.user_controllers or choices.user_forecasts
    rest = ", plus the time of your own code" if own else ""
    return f"{len(runs)} runs to do: about {_in_words(core_s)} on one core{shared}{rest}."


def _core_seconds(study: Study, runs: Sequence[Run]) -> float:
    feeder = study.first_case.feeder
    flow_ms = _BUS_MS * len(feeder.network.buses)
    flow_ms = _PANDAPOWER_MS if isinstance(feeder.network, WholeNet) else flow_ms
    steps = {each: sum(len(s.simulated) for s in study.spans(each)) for each in (False, True)}
    seconds = 0.0
    for run in runs:
        control_ms = study.choices.controller(run.controller).step_ms
        seconds += _RUN_S + steps[run.sampled] * (_STEP_MS + control_ms + 2 * flow_ms) / 1e3

    sources = {(run.pv, run.method, run.step, run.lookahead, run.seed) for run in runs}
    profile_years = feeder.profiles.size / _YEAR_STEPS
    models = set()
    for pv, method, step, lookahead, _ in sources:
        seconds += profile_years * _UPSAMPLING_S.get(method, _OTHER_UPSAMPLING_S)
        if method in _TRAINING_S and study.size != "quick":
            needed = folds(study.cases[pv], method, lookahead == "causal")
            models |= {(method, pv, step, fold) for fold in needed}
    return seconds + sum(_TRAINING_S[method] for method, *_ in models)


def _in_words(seconds: float) -> str:
    minutes = math.ceil((_START_S + seconds) / 60)
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.0f} h"
