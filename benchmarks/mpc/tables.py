"""The study's tables: which runs each one shows, and what it compares them with."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from finestep.adapters.grid.kinds import KINDS
from finestep.resamplers import InputError
from finestep.resamplers.core import Array, check_choice
from finestep.scenarios.choices import listed
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.runs import Run

from .protocol import DRAWS, FORECAST_ERROR_SHARES
from .study import Study

Fields = dict[str, Any]


@dataclass(frozen=True)
class StudyTable:
    title: str
    text: str
    rows: Callable[[Study], Iterator[Fields]]
    varies: list[str]  # the fields that name a row
    against: Fields  # the run that each is paired with differs in these
    figure: str  # whose ratio is given with its interval
    ratio: str
    shown: list[str]  # on pages; the CSV has every figure
    sampled: bool = True
    compare: Callable[[Array, Array], Array] = lambda ours, partners: np.abs(ours / partners)

    def is_sampled(self, study: Study) -> bool:
        """A quick study is two days long already, and one of the paper's size takes the year."""
        return self.sampled and study.size == "standard" and not study.named_days

    def runs(self, study: Study) -> list[Run]:
        """Each at seed 0. A controller that the user has added runs wherever the default does."""
        choices, all_rows = study.choices, list(self.rows(study))
        plain = [row for row in all_rows if row.get("controller", "default") == "default"]
        rows = [row for row in all_rows if row.get("controller", "default") in study.controllers]
        added = [*choices.controllers, *choices.user_controllers]
        rows += [row | {"controller": name} for name in added for row in plain]
        runs = (
            Run(pv, forecast=choices.forecast, sampled=self.is_sampled(study)).changed(**row)
            for pv in study.cases
            for row in rows
        )
        return [run for run in dict.fromkeys(runs) if study.works_at(run.method, run.step)]

    def partner(self, run: Run) -> Run:
        return run.changed(**self.against)


def _all(study: Study) -> list[str]:
    return [*study.choices.methods, *study.choices.user_methods]


def _some(study: Study, *names: str) -> list[str]:
    return [name for name in _all(study) if name in names or name in study.choices.user_methods]


def _grid(**choices: Any) -> Iterator[Fields]:
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def _main(study: Study) -> Iterator[Fields]:
    """A forecast's intervals all come at once, so there is nothing causal about upsampling it."""
    issued = Run(forecast=study.choices.forecast).has_issued_forecasts
    return _grid(lookahead=["full"] if issued else ["full", "causal"], method=_all(study))


def _controllers(study: Study) -> Iterator[Fields]:
    for name, kind in CONTROLLERS.items():
        if study.priced or not kind.needs_prices:
            methods = _some(study, "truth", "linear", "auto")
            # One row would do for `rule` too. Its equal rows show that it reads only its meter.
            blind = kind.knows is not None and name != "rule"
            yield from _grid(controller=[name], method=["truth"] if blind else methods)


def _causes(study: Study) -> Iterator[Fields]:
    methods, elements = _some(study, "truth", "linear", "auto"), study.first_case.feeder.elements
    parts = ["both", "load", *(kind for kind in KINDS if kind in set(elements.kind))]
    yield from _grid(method=methods, forecast=["perfect"], upsampled=parts)
    yield from _grid(method=methods, forecast=["perfect"], measures=[True])
    yield from _grid(method=methods, forecast=["persistence"], measures=[False, True])


def _forecasts(study: Study) -> Iterator[Fields]:
    methods = _some(study, "truth", "hold", "auto")
    yield from _grid(forecast=["perfect"], method=methods)
    shares = FORECAST_ERROR_SHARES
    yield from _grid(forecast=["day-ahead"], forecast_error_share=shares, method=methods)
    yield from _grid(forecast=["persistence", *study.choices.user_forecasts], method=methods)


def _draws(study: Study) -> Iterator[Fields]:
    """The draws are of the true means, so these runs have no other forecast."""
    perfect = {"forecast": ["perfect"]}
    yield from _grid(
        method=_some(study, "truth", "auto"), controller=["default", "peak"], **perfect
    )
    yield from _grid(method=_some(study, "auto"), controller=["peak"], draws=[DRAWS], **perfect)


_CONTROL = ["residual_rmse_kw", "battery_rmse_kw", "regret_percent"]
_VIOLATIONS = ["real_voltage_violation_h", "real_loading_violation_h"]
_HIGHEST = ["real_transformer_percent", "real_vm_max_pu"]
_STUDIED = ["study_voltage_violation_h", "study_loading_violation_h"]
_OVER_LINEAR = ({"method": "linear"}, "battery_rmse_kw", "battery_rmse_over_linear")

STUDY_TABLES = {
    "mpc": StudyTable(
        "Every method",
        "The controller plans on upsampled hourly profiles. Errors are against its run on the true "
        "quarters. A causal method upsamples each hour without seeing the hours after it.",
        _main,
        ["lookahead", "method"],
        *_OVER_LINEAR,
        [*_CONTROL, "battery_mae_kw", "energy_error_percent"],
        sampled=False,
    ),
    "mpc_uncontrolled": StudyTable(
        "The grid without control",
        "What a study on upsampled profiles concludes. The error is that of the mean daily peak of "
        "transformer loading, and the row truth is what really happens.",
        lambda study: _grid(controller=["none"], method=_all(study)),
        ["method"],
        {"method": "hold"},
        "transformer_peak_error_points",
        "peak_error_over_hold",
        [
            "transformer_peak_error_points",
            "study_transformer_percent",
            "study_vm_max_pu",
            *_STUDIED,
        ],
        sampled=False,
    ),
    "mpc_controllers": StudyTable(
        "Controllers",
        "None and rule are the floors, and the two with foresight the ceilings. Battery errors "
        "and regret are against the same controller on the true quarters, and regret is on its "
        "own objective.",
        _controllers,
        ["controller", "method"],
        {"controller": "default", "method": "truth"},
        "grid_rms_kw",
        "grid_rms_over_default",
        ["battery_rmse_kw", "regret_percent", "cost_eur", *_HIGHEST, *_VIOLATIONS],
    ),
    "mpc_causes": StudyTable(
        "What matters most",
        "Only all load, or one kind of element, is upsampled; or the controller measures the "
        "present quarter. Errors are against true quarters that are known ahead.",
        _causes,
        ["forecast", "measures", "upsampled", "method"],
        {"method": "linear", "upsampled": "both", "forecast": "perfect", "measures": False},
        *_OVER_LINEAR[1:],
        ["battery_rmse_kw", "regret_percent", "daily_peak_kw", *_HIGHEST],
    ),
    "mpc_forecasts": StudyTable(
        "Forecast error against upsampling error",
        "The day-ahead forecast's error is scaled by a share. The method truth has the forecast's "
        "hourly means with the true detail within them, so its regret is the forecast's alone. "
        "Upsampling explains the rest of a method's regret. Under persistence, truth is "
        "yesterday's quarters.",
        _forecasts,
        ["forecast", "forecast_error_share", "method"],
        {"method": "truth"},
        "regret_percent",
        "upsampling_share_of_regret",
        ["forecast_rmse_kw", "battery_rmse_kw", "regret_percent"],
        compare=lambda ours, partners: 1 - partners / ours,
    ),
    "mpc_steps": StudyTable(
        "The source's step",
        "The profiles come as means over each step.",
        lambda study: _grid(
            step=["30min", "1h", "2h", "4h"], method=_some(study, "hold", "linear", "auto")
        ),
        ["step", "method"],
        *_OVER_LINEAR,
        _CONTROL,
    ),
    "mpc_sizes": StudyTable(
        "The batteries' size",
        "Capacity and power are scaled together.",
        lambda study: _grid(
            battery_size=[0.25, 1.0, 4.0], method=_some(study, "hold", "linear", "auto")
        ),
        ["battery_size", "method"],
        *_OVER_LINEAR,
        ["battery_rmse_kw", "regret_percent", "daily_peak_kw", *_HIGHEST],
    ),
    "mpc_draws": StudyTable(
        "Planning over draws",
        "The peak controller also minimises the highest quarter: that of its one forecast, or "
        "the mean of those of several realistic draws.",
        _draws,
        ["controller", "draws", "method"],
        {"controller": "default", "draws": 0},
        "daily_peak_kw",
        "daily_peak_over_default",
        ["daily_peak_kw", *_HIGHEST, "grid_rms_kw"],
    ),
}


def chosen_tables(study: Study, names: str | None) -> dict[str, StudyTable]:
    """Those that are named, as "steps" or "mpc_steps", or else all. Only those with rows count."""
    wanted = table_names(names)
    chosen = {name: table for name, table in STUDY_TABLES.items() if name in wanted}
    if with_rows := {name: table for name, table in chosen.items() if table.runs(study)}:
        return with_rows
    raise InputError("None of these --tables has a row for these --controllers. Name other ones.")


def table_names(names: str | None) -> list[str]:
    short = {name.replace("mpc_", "").replace("mpc", "main"): name for name in STUDY_TABLES}
    for name in listed(names or ()):
        if name not in STUDY_TABLES:
            check_choice("table of the study", name, short)
    return [short.get(name, name) for name in listed(names or STUDY_TABLES)]


def all_runs(study: Study, tables: Iterable[StudyTable]) -> list[Run]:
    """Every run that the tables show or compare with, at each of its seeds."""
    shown = [
        each
        for definition in tables
        for run in definition.runs(study)
        for each in (run, definition.partner(run))
    ]
    seeded = [run.changed(seed=seed) for run in shown for seed in study.seeds(run.method)]
    return list(dict.fromkeys(each for run in seeded for each in (run.reference, run)))
