"""The series that the shipped weights learn from: measured, made up, and mixed from both."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from finestep.resamplers.core import Array

from ..setting import Setting
from . import devices, synthetic
from .synthetic import DAY, between

FILES = {
    "house": ("load_refit2_1min", "load_refit20_1min", "load_ideal65_1min"),
    "irradiance": ("irradiance_dtulyngby_1min",),
    "pv": ("pv_mpvbench_15min", "pv_solardatatools_5min", "pv_pvod_15min", "pv_inv30339_5min"),
    "city": ("load_tetouan_10min",),
    "substation": ("load_dutchsubstations_15min",),
    "wind": ("wind_lahauteborneplant_10min", "wind_paddlefarm_15min", "wind_windupt16_10min"),
    "business": (
        *(f"load_pieg{year}_15min" for year in (2014, 2015, 2017, 2018)),
        "load_pycity_15min",
    ),
    "charger": ("ev_epflfromsessions_1min",),
    "gas": ("gas_opengrid_1min",),
}
_SILENT_AT_NIGHT = ("pv_solardatatools_5min", "pv_inv30339_5min")
LYNGBY = (55.79, 12.52)
LONGEST_MADE_UP_DAYS = 120  # longer ones cost more time than they teach


@dataclass(frozen=True)
class Sample:
    values: Array
    minutes: int = 1  # its step
    guide: Array | None = None
    timed: bool = False  # it may have timers, which switch at round times


class Corpus:
    """Draws samples from the measured data of `train/`, and makes others up."""

    def __init__(self, setting: Setting) -> None:
        self.tables: dict[str, list[Sample]] = {family: [] for family in FILES}
        for family, names in FILES.items():
            for name in names:
                frame = setting.measured(f"train/{name}")
                if name in _SILENT_AT_NIGHT:
                    frame = frame.fillna(0)
                minutes = int(name.rsplit("_", 1)[1].removesuffix("min"))
                self.tables[family].append(Sample(frame.to_numpy().T, minutes))

    def stretch(self, rng: Generator, family: str, days: int) -> tuple[Sample, int]:
        """All columns of one of the family's files for up to `days`, and the first of those."""
        tables = self.tables[family]
        sizes = np.array([table.values.size * table.minutes for table in tables]) ** 0.7
        table = tables[rng.choice(len(tables), p=sizes / sizes.sum())]
        per_day = DAY // table.minutes
        total = table.values.shape[1] // per_day
        days = min(days, total)
        first = int(rng.integers(total - days + 1))
        return replace(table, values=table.values[:, first * per_day :][:, : days * per_day]), first

    def measured(self, rng: Generator, days: int, family: str) -> Sample:
        table, _ = self.stretch(rng, family, days)
        return replace(table, values=rng.choice(table.values))

    def neighbours(self, rng: Generator, days: int, family: str) -> Sample:
        """Two columns of one file, the second as the guide."""
        table, _ = self.stretch(rng, family, days)
        if len(table.values) == 1:
            return self.neighbours(rng, days, family)
        own, guide = rng.permutation(table.values)[:2]
        return Sample(own, table.minutes, guide)

    def houses(self, rng: Generator, days: int, count: int) -> Array:
        """Houses (count, minutes): measured ones on other days and at other minutes."""
        days = min(days, LONGEST_MADE_UP_DAYS)
        parts = [self.measured(rng, days, "house").values for _ in range(count)]
        known = [np.resize(np.where(np.isnan(part), 0.2, part), days * DAY) for part in parts]
        return np.array([np.roll(part, int(rng.normal(0, 40))) for part in known])

    def heated_home(self, rng: Generator, days: int) -> Sample:
        """A measured house with made-up electric heating, hot water or a car."""
        load = self.houses(rng, days, 1)[0] * between(rng, 0.5, 2)
        makers = (devices.night_heating, devices.thermostat, synthetic.heating, devices.wallbox)
        for number in rng.choice(4, rng.integers(1, 3), p=[0.45, 0.2, 0.3, 0.05]):
            load = load + between(rng, 1, 5) * makers[number](rng, len(load))
        return Sample(load, timed=True)

    def businesses(self, rng: Generator, days: int) -> Sample:
        """Two or three measured businesses behind one meter."""
        parts = [self.measured(rng, days, "business").values for _ in range(rng.integers(2, 4))]
        length = min(map(len, parts))
        return Sample(np.sum([between(rng, 0.2, 1) * p[:length] for p in parts], axis=0), 15)

    def clipped(self, rng: Generator, days: int) -> Sample:
        """Measured PV or wind behind a smaller inverter or a feed-in limit."""
        sample = self.measured(rng, days, rng.choice(["pv", "pv", "wind"]))
        limit = np.fmax.reduce(sample.values) * rng.uniform(0.5, 0.95)
        return replace(sample, values=sample.values.clip(max=limit))

    def feeder(self, rng: Generator, days: int) -> Sample:
        return Sample(self.houses(rng, days, round(between(rng, 2, 40))).sum(0))

    def house_on_feeder(self, rng: Generator, days: int) -> Sample:
        houses = self.houses(rng, days, round(between(rng, 2, 20)))
        return Sample(houses[: rng.integers(1, len(houses))].sum(0), guide=houses.sum(0))

    def sky(self, rng: Generator, days: int) -> tuple[Array, Array, Array]:
        """Global irradiance, zenith and azimuth: measured at Lyngby, or made up elsewhere."""
        if rng.random() < 0.65:
            table, first = self.stretch(rng, "irradiance", min(days, LONGEST_MADE_UP_DAYS))
            return table.values[0].clip(0), *synthetic.sun(
                table.values.shape[1], first + 1, *LYNGBY
            )
        return synthetic.sky(rng, min(days, LONGEST_MADE_UP_DAYS) * DAY)

    def solar(self, rng: Generator, days: int) -> Sample:
        """A panel or a plant, guided by the horizontal irradiance at some distance."""
        ghi, zenith, azimuth = self.sky(rng, days)
        light = synthetic.tilted(rng, ghi, zenith, azimuth)
        light *= 1 + between(rng, 0.003, 0.06) * synthetic.wander(
            rng, len(ghi), between(rng, 5, 200)
        )
        values = light if rng.random() < 0.4 else synthetic.plant(rng, light, zenith)
        if rng.random() < 0.5:  # elsewhere, the same clouds pass earlier or later
            clear = synthetic.clear_sky(zenith)
            lag = int(between(rng, 1, 120)) * rng.choice([-1, 1])
            index = np.roll((ghi + 10) / (clear + 20), lag)
            own = synthetic.power_law(rng, len(ghi), 1.7, 200)
            ghi = clear * (index * np.exp(min(abs(lag) / 100, 0.4) * own)).clip(max=1.3)
        return Sample(values, guide=ghi) if rng.random() < 0.8 else Sample(ghi, guide=values)

    def under_clear_sky(self, rng: Generator, days: int) -> Sample:
        ghi, zenith, azimuth = self.sky(rng, days)
        values = ghi if rng.random() < 0.6 else synthetic.tilted(rng, ghi, zenith, azimuth)
        return Sample(values, guide=synthetic.clear_sky(zenith))

    def prosumer(self, rng: Generator, days: int) -> Sample:
        """Load less PV, guided by the PV."""
        load = self.houses(rng, days, round(between(rng, 1, 10))).sum(0)
        pv = self.solar(rng, len(load) // DAY).values
        return Sample(load - pv * load.mean() * between(rng, 1, 15) / 1000, guide=pv)

    def made_up(self, rng: Generator, days: int, make: Callable[[Generator, int], Array]) -> Sample:
        return Sample(make(rng, min(days, LONGEST_MADE_UP_DAYS) * DAY), timed=True)

    def blend(self, rng: Generator, days: int) -> Sample:
        """Any two series, mixed in any share from all of the guide to none of it."""
        length = min(days, LONGEST_MADE_UP_DAYS) * DAY
        makers = (synthetic.building, synthetic.turbine, synthetic.signal, synthetic.sunshine)
        guide, other = (makers[i](rng, length) for i in rng.integers(4, size=2))
        guide -= rng.choice([0, 0, 0, 1]) * guide.mean()
        share = rng.choice([0, 1e4, between(rng, 0.1, 30)], p=[0.35, 0.3, 0.35])
        share *= rng.choice([1, 1, -1]) * other.std() / (guide.std() + 1e-9)
        return Sample(
            other + share * (guide + rng.choice([0, rng.normal(0, 8)]) * guide.std()), guide=guide
        )

    def sources(self, guided: bool) -> dict[str, tuple[float, Callable[..., Sample]]]:
        """Each kind of sample, with its share of the training."""
        if guided:
            return {
                "solar": (8, self.solar),
                "clear sky": (3, self.under_clear_sky),
                "plants": (3, partial(self.neighbours, family="pv")),
                "zones": (1, partial(self.neighbours, family="city")),
                "substations": (1, partial(self.neighbours, family="substation")),
                "feeder": (2, self.house_on_feeder),
                "prosumer": (1, self.prosumer),
                "blend": (7, self.blend),
            }
        measured = {
            "house": 10, "irradiance": 5, "pv": 11, "city": 2, "substation": 4, "wind": 6,
            "business": 12, "charger": 0.7, "gas": 1,
        }  # fmt: skip
        mixed = {
            self.solar: 7, self.feeder: 3, self.prosumer: 2, self.heated_home: 8,
            self.businesses: 3, self.clipped: 2.5,
        }  # fmt: skip
        made_up = {
            synthetic.region: 7, synthetic.building: 6, synthetic.heating: 4,
            synthetic.turbine: 3, synthetic.signal: 4, synthetic.schedule: 1,
            devices.wallbox: 2, devices.car_park: 3, devices.thermostat: 2, devices.shifts: 2.5,
            devices.battery: 3, devices.business: 2,
        }  # fmt: skip
        return {
            **{name: (n, partial(self.measured, family=name)) for name, n in measured.items()},
            **{mix.__name__: (n, mix) for mix, n in mixed.items()},
            **{
                f"made-up {make.__name__}": (n, partial(self.made_up, make=make))
                for make, n in made_up.items()
            },
        }
