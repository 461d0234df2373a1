"""What a slow ADC records of the simulated circuit, and the usual ways to restore the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.signal import resample

from finestep.resamplers.core import Array

from .circuit import POINTS, SIGNALS

SAMPLES = 5  # in a period
PERIODS = 16  # of a record
MARGIN = 4  # periods at each end of a record, which are not scored
# pandas counts whole nanoseconds, and the true 800 ns have no 36th part. No method reads the scale.
STEP = pd.Timedelta("900ns")
BITS = 12
_PAUSE = 24  # samples between two records


@dataclass(frozen=True)
class Adc:
    low: Array  # (signals, 1): the ends of its range
    high: Array
    noise: float  # the standard deviation, as a share of the range; 0 for an ideal one

    def read(self, values: Array, rng: np.random.Generator) -> Array:
        """Of (..., signals, samples)."""
        if not self.noise:
            return values
        size = self.high - self.low
        noisy = values + self.noise * size * rng.standard_normal(values.shape)
        return np.round(noisy / size * 2**BITS) * size / 2**BITS


@dataclass(frozen=True)
class Records:
    waves: Array  # (records, signals, POINTS): a period, from the first sample on
    coarse: Array  # (records, signals, samples)
    factor: int

    @classmethod
    def of(
        cls, waves: Array, factor: int, adc: Adc, locked: bool, rng: np.random.Generator
    ) -> Records:
        """One for each wave. If the ADC is `locked` to the switching, it has five phases."""
        starts = rng.integers(POINTS, size=len(waves))
        starts -= starts % (POINTS // SAMPLES) * locked
        waves = np.array(
            [np.roll(wave, -start, 1) for wave, start in zip(waves, starts, strict=True)]
        )
        return cls(waves, adc.read(np.tile(waves[..., :: POINTS // SAMPLES], PERIODS), rng), factor)

    @property
    def fine(self) -> Array:
        return np.tile(self.waves[..., :: POINTS // (SAMPLES * self.factor)], PERIODS)

    def frame(self, values: Array) -> pd.DataFrame:
        """Coarse or fine values as one frame, with a pause after each record."""
        factor = values.shape[2] // self.coarse.shape[2]
        paused = np.pad(values, [(0, 0), (0, 0), (0, _PAUSE * factor)], constant_values=np.nan)
        rows = np.concatenate(paused, 1).T
        index = pd.date_range("2000", periods=len(rows), freq=STEP / factor)
        return pd.DataFrame(rows, index, list(SIGNALS))

    def unframed(self, fine: Array) -> Array:
        """From (signals, the frame's fine steps) back to the shape of `fine`."""
        length = (SAMPLES * PERIODS + _PAUSE) * self.factor
        whole = np.pad(fine, [(0, 0), (0, -fine.shape[1] % length)])
        return whole.reshape(len(fine), -1, length).swapaxes(0, 1)[..., : -_PAUSE * self.factor]

    @property
    def scored(self) -> slice:
        points = SAMPLES * self.factor
        return slice(MARGIN * points, (PERIODS - MARGIN) * points)

    def pieces(self, fine: Array) -> Array:
        """The scored part of some records as (signals, pieces, steps), two periods in a piece."""
        signals = fine[..., self.scored].swapaxes(0, 1)
        return signals.reshape(len(signals), -1, 2 * SAMPLES * self.factor)


def linear(records: Records) -> Array:
    coarse = records.coarse
    steps = np.diff(coarse, append=coarse[..., :1])[..., None]
    fine = coarse[..., None] + steps * np.arange(records.factor) / records.factor
    return fine.reshape(*coarse.shape[:2], -1)


def cubic(records: Records) -> Array:
    count = records.coarse.shape[2]
    spline = CubicSpline(np.arange(count), records.coarse, axis=2)
    return spline(np.arange(count * records.factor) / records.factor)


def fourier(records: Records) -> Array:
    return resample(records.coarse, records.coarse.shape[2] * records.factor, axis=2)


def coprime(records: Records, adc: Adc, rng: np.random.Generator) -> Array:
    """From an ADC that is detuned to take N samples in M periods, so that each has a new phase."""
    points = SAMPLES * records.factor
    periods = next(m for m in range(records.factor, points) if np.gcd(m, points) == 1)
    times = np.arange(points) * periods * POINTS // points
    samples = adc.read(records.waves[..., times % POINTS], rng)
    return np.tile(samples[..., np.arange(points) * pow(periods, -1, points) % points], PERIODS)


INTERPOLATIONS = {"linear": linear, "cubic": cubic, "Fourier": fourier}
