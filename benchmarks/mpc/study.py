"""What a study is made of: its cases, its days, and its methods and controllers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.resamplers import METHODS, InputError, Model
from finestep.resamplers.core import check_choice, method_class
from finestep.scenarios.case import Case
from finestep.scenarios.choices import Choices, listed
from finestep.scenarios.controllers import CONTROLLERS
from finestep.scenarios.finding import in_words
from finestep.scenarios.measured import with_measured
from finestep.scenarios.options import read_case
from finestep.scenarios.user_code import is_random

from ..setting import PRICE_FILE, PV_FILE, MissingDataError, Setting
from .protocol import SEEDS, Span, quick_rows, spans

QUICK_NOTICE = "Quick size: only a check, with next to no training. Do not cite its figures."
_AEW = "plants in Switzerland, from AEW Energie AG"
_DOWNLOAD = "Get it with: python -m finestep.benchmarks.download --data DIR"
_NO_PRICES = f"Skipped all costs and the cost controllers: no {PRICE_FILE}. {_DOWNLOAD}"
_NO_PLANTS = f"Skipped every table with measured PV: no {PV_FILE}. {_DOWNLOAD}"


@dataclass(frozen=True)
class Study:
    size: str
    cases: dict[str, Case]  # by their PV, the measured first
    choices: Choices
    controllers: list[str]  # those of finestep's whose rows are wanted
    named_days: bool  # the cases' quarters are what the user has asked for
    notes: list[str]  # what is skipped, replaced, added or slow

    @classmethod
    def of(cls, setting: Setting) -> Study:
        options = setting.study
        # Every ratio is over linear's or over hold's.
        names = ["hold", "linear", *listed(options.methods or METHODS)]
        choices = Choices.of(
            names, options.user_methods, options.user_controllers, options.forecast
        )
        ordered = [name for name in ("truth", *METHODS) if name in choices.methods]
        choices = replace(choices, methods=ordered)
        own = {name.lower() for name in choices.user_controllers}
        controllers = [n for n in listed(options.controllers or CONTROLLERS) if n not in own]
        for name in controllers:
            check_choice("controller", name, CONTROLLERS)

        cases, skipped = _cases(setting)
        asked = [*choices.controllers, *(controllers if options.controllers else ())]
        for case in cases.values():
            replace(choices, controllers=asked).check_prices(case)
        named_days = options.case.start is not None or options.case.days is not None
        if setting.size == "quick" and not named_days:
            cases = {
                pv: case.with_rows(quick_rows(case.feeder.profiles.index))
                for pv, case in cases.items()
            }
        notes = list(dict.fromkeys(note for case in cases.values() for note in case.notes))
        return cls(setting.size, cases, choices, controllers, named_days, [*notes, *skipped])

    @property
    def first_case(self) -> Case:
        """All have the same grid and the same days."""
        return next(iter(self.cases.values()))

    @property
    def priced(self) -> bool:
        return self.first_case.price_eur_kwh is not None

    @property
    def notice(self) -> str:
        """What stands at the top of every output."""
        return QUICK_NOTICE if self.size == "quick" else ""

    def spans(self, sampled: bool) -> list[Span]:
        case = self.first_case
        if self.named_days:
            return [Span(case.quarters)]
        return spans(case.feeder.profiles.index, self.size, sampled)

    def days_in_words(self, sampled: bool) -> str:
        """Such as "2016-01-01 to 2016-12-31"."""
        index = self.first_case.feeder.profiles.index
        ends = [index[[span.scored[0], span.scored[-1]]].date for span in self.spans(sampled)]
        return in_words(
            f"{first}" if first == last else f"{first} to {last}" for first, last in ends
        )

    def seeds(self, method: str) -> range:
        if method == "truth":
            return range(1)
        own = self.choices.user_methods
        item = own[method].fresh() if method in own else method_class(method)
        return range(SEEDS[self.size] if is_random(item) else 1)

    def works_at(self, method: str, step: str) -> bool:
        """A saved model may be made for one step."""
        own = self.choices.user_methods
        if method in own and isinstance(model := own[method].fresh(), Model):
            seconds = pd.Timedelta(step).total_seconds()
            try:
                model.check(seconds, int(seconds / 900), False)
            except InputError:
                return False
        return True


def _cases(setting: Setting) -> tuple[dict[str, Case], list[str]]:
    """By their PV, and what had to be skipped."""
    options, skipped = setting.study.case, []
    case = read_case(replace(options, pv=None) if options.pv == "aew" else options, whole=True)
    if case.price_eur_kwh is None:
        try:
            case = _with_prices(case, setting.measured(PRICE_FILE).iloc[:, 0] / 1e3)
        except MissingDataError:
            skipped.append(_NO_PRICES)
    own_pv = {"own" if Path(options.grid).is_file() else "simbench": case}
    if not case.feeder.elements.is_pv.any():
        return own_pv, [*skipped, "Skipped every table with measured PV: the grid has no PV plant."]
    if case.has_measured_pv:
        return {"measured": case}, skipped
    if options.pv == "simbench":
        return own_pv, skipped
    try:
        plants = setting.measured(PV_FILE).shift(freq="-15min")  # its stamps mark ends
    except MissingDataError:
        if options.pv == "aew":
            raise
        return own_pv, [*skipped, _NO_PLANTS]
    measured = {"measured": with_measured(case, "pv", plants, _AEW)}
    return measured if options.pv == "aew" else measured | own_pv, skipped


def _with_prices(case: Case, hourly_eur_kwh: pd.Series) -> Case:
    """Profiles of another year take the same hour in a cycle of the prices' 366 days."""
    index = case.feeder.profiles.index
    hours = np.asarray((index - hourly_eur_kwh.index[0]) // pd.Timedelta("1h"))
    prices = hourly_eur_kwh.iloc[hours % len(hourly_eur_kwh)].set_axis(index)
    return replace(case, price_eur_kwh=prices)
