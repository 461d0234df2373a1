"""The settings of a study, checked before any work."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import check_choice, check_count
from finestep.resamplers.timeseries import Step

MW_PER_UNIT = {"MW": 1.0, "kW": 1e-3, "W": 1e-6}
MOST_DRAWS = 10_000
LONGEST_STEP = pd.Timedelta("6h")  # that the shipped model knows

type Tell = Callable[[str], None]  # takes a sentence for the user


@dataclass(frozen=True)
class Options:
    """`study_grid` says what each means."""

    to: str = "15min"
    coarse: str | None = None
    draws: int = 20
    unit: str | None = None
    step: str | None = None
    voltage_pu: tuple[float, float] | None = None
    loading_percent: float | None = None
    seed: int = 0
    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        fine = duration(self.to, "`to`")
        if self.coarse is not None:
            steps_in(duration(self.coarse, "`coarse`"), fine)
        check_count("`draws`", self.draws, 1)
        if self.draws > MOST_DRAWS:
            raise InputError(f"The limit is {MOST_DRAWS:,} draws. Give fewer `draws`, such as 100.")
        check_count("`seed`", self.seed)
        if self.unit is not None:
            check_choice("unit", self.unit, MW_PER_UNIT)
        if self.voltage_pu is not None and not 0 < self.voltage_pu[0] < self.voltage_pu[1] < 2:
            raise InputError(f"{self.voltage_pu} is no voltage band. Give it in pu, as in 0.9,1.1.")
        if self.loading_percent is not None and not 1 < self.loading_percent < math.inf:
            raise InputError(
                f"{self.loading_percent} is no limit of loading. Give it in per cent, as in 80."
            )
        if self.workers is not None:
            check_count("`workers`", self.workers, 1)
            if self.scheduler is not None:
                raise InputError("A scheduler has its own workers. Leave `workers` out.")


def duration(step: str | pd.Timedelta, what: str) -> pd.Timedelta:
    """A step of the study, which `what` names."""
    length = pd.Timedelta((parsed := Step.parse(step, what)).ns)
    if length > LONGEST_STEP:
        raise InputError(f"{what} is {parsed}, and a grid study takes steps up to 6h. Go finer.")
    return length


def steps_in(coarse: pd.Timedelta, fine: pd.Timedelta) -> int:
    """How many fine steps a coarse one has."""
    if coarse <= fine or coarse % fine:
        raise InputError(
            f"A step of {in_words(coarse)} does not split into steps of {in_words(fine)}. Give "
            "`to` as a half of it, a third, or the like."
        )
    return coarse // fine


def in_words(step: pd.Timedelta) -> str:
    return str(Step.parse(step))
