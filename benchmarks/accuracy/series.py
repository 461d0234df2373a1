"""The measured series that are scored, each coarsened, with its truth kept aside."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from finestep.resamplers import Model, downsample, fit, upsample
from finestep.resamplers.core import Array

from ..setting import Setting

HOURLY = "1 h to 15 min"
# Slow methods are scored on the seven families that have few series.
SEVEN = f"{HOURLY}, seven families"
HALVES = f"{HOURLY}, second half"
IRRADIANCE = tuple(f"test/irradiance_pvlive{month}_1min" for month in (202207, 202210, 202301))
Families = dict[str, tuple[str, ...]]  # the files of each
SMALL_FAMILIES: Families = {
    "heat pump": ("test/heatpump_sined_15min",),
    "irradiance": IRRADIANCE,
    "site load": ("test/load_aew_15min",),
    "national load": ("test/load_entsoedelu_15min",),
    "house load": ("test/load_ideal175_1min", "test/load_ucihousehold_1min"),
    "site PV": ("test/pv_aew_15min",),
    "wind": ("test/wind_lahauteborneturbines_10min",),
}
FAMILIES = SMALL_FAMILIES | {
    "homes": ("test/load_swisshomes_15min",),
    "heat-pump homes": ("test/load_swissheatpumphomes_15min",),
    "businesses": ("test/load_simbenchcommercial_15min",),
    "campus PV": ("test/pv_ucsdneighbours_15min",),
    "chargers": ("test/ev_ucsdhopkins_15min",),
    "battery": ("test/battery_ucsdcampus_15min",),
}
# For choosing designs.
VALIDATION_FAMILIES: Families = {
    "homes": ("validation/load_swisshomes_15min",),
    "heat-pump homes": ("validation/load_swissheatpumphomes_15min",),
    "buildings": ("validation/load_ucsd_15min",),
    "campus PV": ("validation/pv_ucsdneighbours_15min",),
    "regional PV": ("validation/pv_lemlab_15min",),
    "chargers": ("validation/ev_parksfromsessions_5min",),
    "battery": ("validation/battery_ucsdtradestreet_15min",),
}
# By a file's own step: the job's name, and the steps that it goes from and to.
JOBS = {
    "15min": [(HOURLY, "1h", "15min")],
    "5min": [(HOURLY, "1h", "15min")],
    "10min": [(HOURLY, "1h", "10min")],
    "1min": [
        (HOURLY, "1h", "15min"),
        ("15 to 5 min", "15min", "5min"),
        ("15 to 1 min", "15min", "1min"),
    ],
}


@dataclass(frozen=True)
class ScoredSeries:
    coarse: pd.Series
    truth: pd.Series  # on the index that upsampling gives
    to: str
    earlier: ScoredSeries | None = None

    @classmethod
    def of(cls, measured: pd.Series, step: str, to: str) -> ScoredSeries:
        fine = downsample(measured, to)
        coarse = downsample(fine, step)
        return cls(coarse, fine.reindex(upsample(coarse, to, method="hold").index), to)

    def second_half(self) -> ScoredSeries:
        """The later half to score, with the `earlier` one to learn from."""
        half = len(self.coarse) // 2
        cut = half * self.factor
        earlier = ScoredSeries(self.coarse.iloc[:half], self.truth.iloc[:cut], self.to)
        return ScoredSeries(self.coarse.iloc[half:], self.truth.iloc[cut:], self.to, earlier)

    def fitted(self, method: str, **options: Any) -> Model:
        """A model that has seen the `earlier` part alone."""
        assert self.earlier is not None
        return fit(method, self.earlier.coarse, self.to, fine=self.earlier.truth, **options)

    @property
    def factor(self) -> int:
        return len(self.truth) // len(self.coarse)

    @property
    def values(self) -> Array:
        return self.coarse.to_numpy()

    def upsampled(self, **options: Any) -> Array:
        return upsample(self.coarse, self.to, **options).to_numpy()


def read_scored(setting: Setting, name: str) -> pd.DataFrame:
    frame = setting.measured(name)
    if "_aew_" in name:  # it stamps the ends of its quarters
        frame = frame.shift(-1, "15min")
    return frame[: frame.index[0] + pd.Timedelta(days=7)] if setting.size == "quick" else frame


def scored_series(
    setting: Setting, families: Families, only: str | None = None
) -> list[tuple[dict[str, Any], ScoredSeries]]:
    """Every series in every job that it allows, or `only` in one, with labels for its rows."""
    return [
        (
            {"job": job, "family": family, "series": f"{name}: {column}"},
            ScoredSeries.of(measured, step, to),
        )
        for family, names in families.items()
        for name in names
        for column, measured in read_scored(setting, name).items()
        for job, step, to in JOBS[name.rsplit("_", 1)[1]]
        if only in (None, job)
    ]
