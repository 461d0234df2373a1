"""The `scenario` table: the `results.csv` of `scenarios/rural_mpc.py` with its defaults."""

from importlib import import_module

import pandas as pd

from finestep.scenarios.choices import Choices
from finestep.scenarios.comparison import DEFAULT_METHODS, VARIANT_METHODS, run_methods
from finestep.scenarios.options import CaseOptions, read_case
from finestep.scenarios.results import Results

from ..setting import Setting


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    import_module("torch")  # its absence is answered with the extra to install
    days, methods = (1, "hold,auto") if setting.size == "quick" else (None, DEFAULT_METHODS)
    choices = Choices.of(methods, variants=VARIANT_METHODS)
    case = read_case(CaseOptions(days=days, pv="pvdaq"))
    return {"scenario": Results(case, choices, run_methods(case, choices)).table}
