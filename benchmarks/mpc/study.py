"""What a study is made of: its cases, methods and controllers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.resamplers import METHODS, InputError, Model
from finestep.resamplers.core import method_class
from finestep.scenarios.case import RURAL, Case, grid_case
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.measured_pv import onto_year
from finestep.scenarios.observation import HORIZON
from finestep.scenarios.study import method_names

from ..setting import PRICE_FILE, PV_FILE, MissingDataError, Setting
from .protocol import SEEDS, usable
from .user_code import UserCode, is_random, load_user_code

_DOWNLOAD = "Get it with: python -m finestep.benchmarks.download --data DIR"


@dataclass(frozen=True)
class Study:
    size: str
    grid: str
    cases: dict[str, Case]  # by their PV, the measured first
    built_in: list[str]  # methods
    methods: dict[str, UserCode]
    controllers: dict[str, UserCode]
    notes: list[str]  # what is skipped, added or slow

    @classmethod
    def of(cls, setting: Setting) -> "Study":
        options = setting.study
        built_in = method_names(options.methods or METHODS, variants=())
        methods = _named(options.user_methods, ["truth", *METHODS])
        controllers = _named(options.user_controllers, list(CONTROLLERS))
        if saved := [each.name for each in controllers.values() if not each.is_code]:
            raise InputError(f"{saved[0]!r} is a model, not a controller. Give it as --method.")
        grid = options.grid or RURAL
        cases, notes = _cases(setting, grid)
        if setting.size == "quick":
            notes.append("The quick size is only a check: two days, and next to no training.")
        # Every ratio is over linear's or over hold's.
        built_in = [name for name in METHODS if name in {"hold", "linear", *built_in}]
        return cls(setting.size, grid, cases, built_in, methods, controllers, notes)

    @property
    def priced(self) -> bool:
        return all(case.price_eur_kwh is not None for case in self.cases.values())

    def seeds(self, method: str) -> range:
        if method == "truth":
            return range(1)
        item = self.methods[method].fresh() if method in self.methods else method_class(method)
        return range(SEEDS[self.size] if is_random(item) else 1)

    def works_at(self, method: str, step: str) -> bool:
        """A saved model may be made for one step."""
        if method in self.methods and isinstance(model := self.methods[method].fresh(), Model):
            seconds = pd.Timedelta(step).total_seconds()
            try:
                model.check(seconds, int(seconds / 900), False)
            except InputError:
                return False
        return True


def _named(texts: tuple[str, ...], taken: list[str]) -> dict[str, UserCode]:
    named: dict[str, UserCode] = {}
    for each in map(load_user_code, texts):
        if each.name in named or each.name in taken:
            raise InputError(f"The name {each.name!r} is taken. Put another before it, as NAME=.")
        named[each.name] = each
    return named


def _cases(setting: Setting, grid: str) -> tuple[dict[str, Case], list[str]]:
    case, notes = grid_case(grid), []
    profiles = case.feeder.profiles
    profiles = profiles.iloc[usable(profiles.index, setting.size)]
    if len(profiles) < 2 * HORIZON:
        raise InputError("The grid's profiles cover less than two whole days. Give longer ones.")
    case = replace(case, feeder=replace(case.feeder, profiles=profiles))
    if reason := getattr(case.feeder.network, "reason", None):
        notes.append(f"{reason} pandapower solves this grid, at about 40 ms a step.")
    if case.added_batteries:
        buses = ", ".join(case.batteries)
        notes.append(f"The grid has no storage, so batteries were added at the buses {buses}.")
    try:
        hourly = setting.measured(PRICE_FILE).iloc[:, 0] / 1e3
        # Profiles of another year take the same hour in a cycle of the prices' 366 days.
        hours = np.asarray((profiles.index - hourly.index[0]) // pd.Timedelta("1h")) % len(hourly)
        case = replace(case, price_eur_kwh=hourly.iloc[hours].set_axis(profiles.index))
    except MissingDataError:
        notes.append(f"Skipped all costs and the cost controllers: no {PRICE_FILE}. {_DOWNLOAD}")
    cases = {"own" if Path(grid).is_file() else "simbench": case}
    if not case.feeder.elements.is_pv.any():
        return cases, [*notes, "Skipped every table with measured PV: the grid has no PV plant."]
    try:
        plants = setting.measured(PV_FILE).shift(freq="-15min")  # its stamps mark ends
    except MissingDataError:
        return cases, [*notes, f"Skipped every table with measured PV: no {PV_FILE}. {_DOWNLOAD}"]
    plants = onto_year(plants, profiles.index)
    if plants.isna().any(axis=None):
        raise InputError(f"{PV_FILE} has gaps or lacks a part of the year. {_DOWNLOAD}")
    return {"measured": case.with_plants(plants), **cases}, notes
