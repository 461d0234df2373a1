"""The series that the shipped weights learn from: measured, made up, and mixed from both."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from finestep.resamplers import InputError
from finestep.resamplers.core import Array

from ..setting import Setting
from . import synthetic
from .synthetic import DAY, between

FILES = {
    "house": ("load_refit2_1min", "load_refit20_1min", "load_ideal65_1min"),
    "irradiance": ("irradiance_dtulyngby_1min",),
    "pv": ("pv_mpvbench_15min", "pv_solardatatools_5min"),
    "city": ("load_tetouan_10min",),
    "substation": ("load_dutchsubstations_15min",),
    "wind": ("wind_lahauteborneplant_10min",),
}
LYNGBY = (55.79, 12.52)
FOLD_DAYS = 14  # every fifth fortnight is kept for validation, so that it has all seasons


@dataclass(frozen=True)
class Sample:
    values: Array
    minutes: int = 1  # its step
    guide: Array | None = None
    timed: bool = False  # it may have timers, which switch at round times


class Corpus:
    """Draws samples from either the training or the validation part of the measured data."""

    def __init__(self, setting: Setting, validation: bool) -> None:
        self.validation = validation
        self.tables: dict[str, list[Sample]] = {family: [] for family in FILES}
        for family, names in FILES.items():
            for name in names:
                frame = setting.measured(f"train/{name}")
                if "solardatatools" in name:  # this logger writes nothing at night
                    frame = frame.fillna(0)
                minutes = int(name.rsplit("_", 1)[1].removesuffix("min"))
                self.tables[family].append(Sample(frame.to_numpy().T, minutes))
            days = max(t.values.shape[1] * t.minutes // DAY for t in self.tables[family])
            if days < 6 * FOLD_DAYS:
                raise InputError(
                    f"train/{names[0]} needs {6 * FOLD_DAYS} days. Get the whole file."
                )

    def stretch(self, rng: Generator, family: str, days: int) -> tuple[Sample, int]:
        """All columns of one of the family's files for some days, and the first of those days."""
        tables = self.tables[family]
        sizes = np.array([table.values.size * table.minutes for table in tables]) ** 0.7
        table = tables[rng.choice(len(tables), p=sizes / sizes.sum())]
        per_day = DAY // table.minutes
        total = table.values.shape[1] // per_day
        days = min(days, total, FOLD_DAYS if self.validation else 4 * FOLD_DAYS)
        held_out = np.arange(total) // FOLD_DAYS % 5 == 2
        fits = np.convolve(held_out == self.validation, np.ones(days), "valid") == days
        if not fits.any():
            return self.stretch(rng, family, days)
        first = int(rng.choice(np.flatnonzero(fits)))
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
        days = min(days, FOLD_DAYS if self.validation else 28)
        parts = [self.measured(rng, days, "house").values for _ in range(count)]
        known = [np.where(np.isnan(part), 0.2, part) for part in parts]
        return np.array([np.roll(part, int(rng.normal(0, 40))) for part in known])

    def feeder(self, rng: Generator, days: int) -> Sample:
        return Sample(self.houses(rng, days, round(between(rng, 2, 40))).sum(0))

    def house_on_feeder(self, rng: Generator, days: int) -> Sample:
        houses = self.houses(rng, days, round(between(rng, 2, 20)))
        return Sample(houses[: rng.integers(1, len(houses))].sum(0), guide=houses.sum(0))

    def sky(self, rng: Generator, days: int) -> tuple[Array, Array, Array]:
        """Global irradiance, zenith and azimuth: measured at Lyngby, or made up elsewhere."""
        if rng.random() < 0.65:
            table, first = self.stretch(rng, "irradiance", days)
            return table.values[0].clip(0), *synthetic.sun(
                table.values.shape[1], first + 1, *LYNGBY
            )
        return synthetic.sky(rng, days * DAY)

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
        return Sample(make(rng, days * DAY), timed=True)

    def blend(self, rng: Generator, days: int) -> Sample:
        """Any two series, mixed in any share from all of the guide to none of it."""
        makers = (synthetic.building, synthetic.turbine, synthetic.signal, synthetic.sunshine)
        guide, other = (makers[i](rng, days * DAY) for i in rng.integers(4, size=2))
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
        measured = {"house": 10, "irradiance": 5, "pv": 7, "city": 2, "substation": 4, "wind": 4}
        made_up = {
            "region": 9,
            "building": 10,
            "heating": 7,
            "turbine": 4,
            "signal": 5,
            "schedule": 2,
        }
        return {
            **{name: (n, partial(self.measured, family=name)) for name, n in measured.items()},
            "solar": (12, self.solar),
            "feeder": (4, self.feeder),
            "prosumer": (2, self.prosumer),
            **{
                name: (n, partial(self.made_up, make=getattr(synthetic, name)))
                for name, n in made_up.items()
            },
        }
