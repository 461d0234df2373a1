"""What every table is told."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from finestep.resamplers import InputError
from finestep.scenarios.options import CaseOptions

SIZES = ("quick", "standard", "paper")
PV_FILE, PRICE_FILE = "test/pv_aew_15min", "other/price_de2016_60min"


class MissingDataError(InputError):
    """A table needs a measured file that is not there."""


@dataclass(frozen=True)
class StudyOptions:
    """Of the `mpc` table alone."""

    case: CaseOptions = field(default_factory=CaseOptions)
    tables: str | None = None  # all, if None; so for the next two
    methods: str | None = None
    controllers: str | None = None
    user_methods: tuple[str, ...] = ()
    user_controllers: tuple[str, ...] = ()
    forecast: str = "perfect"
    workers: int | None = None
    scheduler: str | None = None
    readme: Path | None = None


@dataclass(frozen=True)
class Setting:
    data: Path | None  # the folder that holds train/, test/ and other/
    size: str
    out: Path
    study: StudyOptions = StudyOptions()

    def pick[Choice](self, quick: Choice, standard: Choice, paper: Choice) -> Choice:
        return (quick, standard, paper)[SIZES.index(self.size)]

    def path(self, name: str) -> Path:
        """Of the measured file `name`, such as "test/pv_aew_15min"."""
        path = Path(self.data or "DATA", f"{name}.csv.gz")
        if self.data is None or not path.is_file():
            raise MissingDataError(
                f"{path} is missing. Give the folder of measured data as --data or FINESTEP_DATA; "
                "docs/data.md lists its files."
            )
        return path

    def measured(self, name: str) -> pd.DataFrame:
        """That file's series."""
        path = self.path(name)
        return pd.read_csv(path, index_col="time", parse_dates=True, date_format="ISO8601")
