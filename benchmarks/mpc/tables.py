"""The study's tables: which runs each one shows, and what it compares them with."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from finestep.scenarios.controllers import CONTROLLERS

from .protocol import DRAWS, Run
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

    def runs(self, study: Study) -> list[Run]:
        """Each at seed 0. A user's controller runs wherever the default one does."""
        rows = list(self.rows(study))
        plain = [row for row in rows if row.get("controller", "default") == "default"]
        rows += [row | {"controller": name} for name in study.controllers for row in plain]
        # A quick study is two days long already, and one of the paper's size takes the year.
        sampled = self.sampled and study.size == "standard"
        runs = (Run(pv, sampled=sampled).changed(**row) for pv in study.cases for row in rows)
        return [run for run in dict.fromkeys(runs) if study.works_at(run.method, run.step)]

    def partner(self, run: Run) -> Run:
        return run.changed(**self.against)


def _all(study: Study) -> list[str]:
    return ["truth", *study.built_in, *study.methods]


def _some(study: Study, *names: str) -> list[str]:
    return [name for name in _all(study) if name in names or name in study.methods]


def _grid(**choices: Any) -> Iterator[Fields]:
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def _controllers(study: Study) -> Iterator[Fields]:
    for name in CONTROLLERS:
        if name != "peak" and (study.priced or not name.startswith("cost")):
            blind = name == "none" or name.endswith("foresight")  # they read no forecast
            methods = ["truth"] if blind else _some(study, "truth", "linear", "auto")
            yield from _grid(controller=[name], method=methods)


def _causes(study: Study) -> Iterator[Fields]:
    methods = _some(study, "truth", "linear", "auto")
    yield from _grid(method=methods, upsampled=["both", "load", "pv"])
    yield from _grid(method=methods, measures=[True])
    yield from _grid(method=methods, forecast=["persistence"], measures=[False, True])


def _draws(study: Study) -> Iterator[Fields]:
    yield from _grid(method=_some(study, "truth", "auto"), controller=["default", "peak"])
    yield from _grid(method=_some(study, "auto"), controller=["peak"], draws=[DRAWS])


_CONTROL = ["residual_rmse_kw", "battery_rmse_kw", "regret_percent"]
_VIOLATIONS = ["real_voltage_violation_h", "real_loading_violation_h"]
_STUDIED = ["study_voltage_violation_h", "study_loading_violation_h"]
_OVER_LINEAR = ({"method": "linear"}, "battery_rmse_kw", "battery_rmse_over_linear")

STUDY_TABLES = {
    "mpc": StudyTable(
        "Every method",
        "The default controller plans on upsampled hourly profiles. Errors are against its run on "
        "the true quarters.",
        lambda study: _grid(lookahead=["full", "causal"], method=_all(study)),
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
        ["transformer_peak_error_points", "study_transformer_percent", *_STUDIED],
        sampled=False,
    ),
    "mpc_controllers": StudyTable(
        "Controllers",
        "None and rule are the floors, and the two with foresight the ceilings. Battery errors "
        "are against the same controller on the true quarters.",
        _controllers,
        ["controller", "method"],
        {"controller": "default", "method": "truth"},
        "grid_rms_kw",
        "grid_rms_over_default",
        ["battery_rmse_kw", "cost_eur", "real_transformer_percent", "real_vm_max_pu", *_VIOLATIONS],
    ),
    "mpc_causes": StudyTable(
        "What matters most",
        "Only load or only PV is upsampled; the controller measures the present quarter; or it "
        "expects yesterday again. Errors are against true quarters that are known ahead.",
        _causes,
        ["forecast", "measures", "upsampled", "method"],
        {"method": "linear", "upsampled": "both", "forecast": "perfect", "measures": False},
        *_OVER_LINEAR[1:],
        ["battery_rmse_kw", "regret_percent", "daily_peak_kw"],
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
        ["battery_rmse_kw", "regret_percent", "daily_peak_kw"],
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
        ["daily_peak_kw", "peak_export_kw", "grid_rms_kw"],
    ),
}


def all_runs(study: Study) -> list[Run]:
    """Every run that a table shows or compares with, at each of its seeds."""
    shown = [
        each
        for definition in STUDY_TABLES.values()
        for run in definition.runs(study)
        for each in (run, definition.partner(run))
    ]
    seeded = [run.changed(seed=seed) for run in shown for seed in study.seeds(run.method)]
    return list(dict.fromkeys(each for run in seeded for each in (run.reference, run)))
