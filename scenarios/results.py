"""The runs of one scenario, with their figures and what they show."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from finestep.resamplers.core import Array

from . import finding
from .bootstrap import bootstrapped
from .case import Case
from .choices import Choices
from .comparison import FORECAST_ONLY, MEASURING
from .figures import Runs, by_day
from .forecasts import knowledge


@dataclass(frozen=True)
class Results:
    case: Case
    choices: Choices
    runs: Runs  # by method, with "truth"

    @cached_property
    def samples(self) -> dict[str, dict[str, Array]]:
        """By method, each figure as it is and then for each resample of the days."""
        objective = self.choices.controller(self.choices.only_controller).objective
        return {
            name: bootstrapped(by_day(run, self.runs["truth"], self.case, objective))
            for name, run in self.runs.items()
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each method."""
        setting = {"controller": self.choices.only_controller, "forecast": self.choices.forecast}
        return pd.DataFrame(
            {"method": name}
            | {figure: values[0] for figure, values in figures.items()}
            | setting
            | ({"forecast": "perfect"} if name == "truth" else {})
            for name, figures in self.samples.items()
        )

    @property
    def upsamplers(self) -> list[str]:
        """The runs that differ in nothing but their method."""
        return [name for name in self.runs if name not in ("truth", MEASURING, FORECAST_ONLY)]

    @property
    def knowledge(self) -> str:
        name = self.choices.only_controller
        known = self.choices.controller(name).knows or knowledge(self.choices.forecast)
        return f"The controller ({name}) knows {known}."

    @cached_property
    def findings(self) -> list[str]:
        """A paragraph on control, and one on grid studies."""
        compared = {name: self.samples[name] for name in self.upsamplers}
        if not compared:
            return ["No upsampler was run. Name some in --methods to see what upsampling costs."]
        if not finding.has_resamples(compared):
            return [finding.TOO_FEW_DAYS]
        # A study's controller has the forecast's error too, so the true run must have it.
        grid = finding.grid_finding(
            compared, self.samples.get(FORECAST_ONLY, self.samples["truth"])
        )
        if self.choices.controller(self.choices.only_controller).knows is not None:
            return [grid]
        if "hold" in compared:
            grid += (
                " If the batteries are really planned on held hours, the transformer reaches "
                f"{compared['hold']['real_transformer_percent'][0]:.1f} %."
            )
        control = [
            finding.control_finding(compared),
            finding.cost_of_hours(compared, self.choices.forecast),
        ]
        return [" ".join(filter(None, [*control, *self._what_helps()])), grid]

    def _what_helps(self) -> list[str]:
        regret = self.table.set_index("method").regret_percent
        sentences = []
        if FORECAST_ONLY in regret:
            sentences.append(
                f"The forecast's error alone causes a regret of {regret[FORECAST_ONLY]:.2f} %."
            )
        if MEASURING in regret and regret.get("auto", 0) > 0:
            won = 1 - regret[MEASURING] / regret["auto"]
            sentences.append(
                f"Measuring the present quarter wins back {100 * won:.0f} % of auto's regret."
                if won > 0
                else "Measuring the present quarter does not lower auto's regret."
            )
        return sentences
