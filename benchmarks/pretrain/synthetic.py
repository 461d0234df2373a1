"""Made-up series by the minute, for the kinds of plant that the measured data lacks."""

import numpy as np
from numpy.random import Generator
from pvlib import irradiance, solarposition
from scipy.signal import lfilter

from finestep.resamplers.core import Array

DAY = 1440


def between(rng: Generator, low: float, high: float) -> float:
    """A number that is as likely in any decade between `low` and `high`."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Generator, length: int, minutes: float, order: int = 1) -> Array:
    """Unit noise that forgets itself in `minutes`; smoother with a higher `order`."""
    values = rng.standard_normal(length + DAY)
    for _ in range(order):
        values = lfilter([1], [1, -np.exp(-1 / minutes)], values)
    values = values[DAY:]
    return (values - values.mean()) / values.std()


def power_law(rng: Generator, length: int, slope: float, knee_minutes: float = 3000) -> Array:
    """Unit noise whose spectrum falls as frequency to the power of `-slope`."""
    frequency = np.fft.rfftfreq(length)
    size = (frequency**2 + knee_minutes**-2) ** (-slope / 4)
    values = np.fft.irfft(size * np.fft.rfft(rng.standard_normal(length)), length)
    return (values - values.mean()) / values.std()


def routine(rng: Generator, length: int, sharpness: float, jitter: float) -> Array:
    """A day of ramps and bumps, from about 0 to 1, with another shape at the weekend."""
    days = length // DAY
    minute = np.arange(DAY)
    rise, fall = rng.normal(400, 60), rng.normal(1200, 130)
    bumps = [
        (rng.uniform(300, 1380), between(rng, 0.8, 4) * sharpness, rng.normal(0.08, 0.18))
        for _ in range(rng.integers(1, 6))
    ]
    weekend = (rng.integers(7) + np.arange(days)[:, None]) % 7 >= 5
    late = weekend * rng.uniform(0, 120) + rng.normal(0, jitter, (days, 1))
    depth = np.where(weekend, rng.uniform(0.05, 1), 1) * rng.lognormal(0, jitter / 200, (days, 1))
    widths = sharpness * rng.lognormal(0, 0.3, 2) * (1, 1.6)
    shape = np.zeros((days, DAY))
    for day in (-DAY, 0, DAY):  # the evening runs on past midnight
        opens = np.tanh((minute + day - rise - late) / widths[0])
        closes = np.tanh((minute + day - fall - rng.normal(0, jitter, (days, 1))) / widths[1])
        part = (opens - closes) / 2
        for at, width, height in bumps:
            part += height * np.exp(-(((minute + day - at - late / 2) / width) ** 2))
        shape += np.roll(part * depth, day // DAY, axis=0)
    return shape.ravel()


def region(rng: Generator, length: int) -> Array:
    """The load of a town or a country: smooth, with a little noise on top."""
    load = between(rng, 0.8, 3) + routine(rng, length, between(rng, 45, 140), between(rng, 1, 10))
    load *= 1 + between(rng, 0.01, 0.06) * power_law(rng, length, rng.uniform(2, 3.5))
    load += rng.choice([0, 0, between(rng, 0.005, 0.05)]) * timer(rng, length)
    noise = power_law(rng, length, rng.uniform(0.3, 2), between(rng, 60, 1000))
    return load * (1 + between(rng, 0.001, 0.02) * noise)


def pulses(rng: Generator, rate: Array, minutes: float, power: float) -> Array:
    """Appliances that start at `rate` a minute and run for about `minutes`."""
    starts = np.flatnonzero(rng.random(len(rate)) < rate)
    lengths = 1 + rng.lognormal(np.log(minutes), rng.uniform(0.1, 0.9), len(starts)).astype(int)
    heights = power * rng.lognormal(0, rng.uniform(0, 0.5), len(starts))
    ends = np.minimum(starts + lengths, len(rate))
    edges = np.bincount(np.r_[starts, ends], np.r_[heights, -heights], len(rate) + 1)
    return edges.cumsum()[:-1].clip(0).round(9)


def cycling(rng: Generator, duty: Array, minutes: float) -> Array:
    """A thermostat that is on for the share `duty` of cycles of at least about `minutes`."""
    duty = duty.clip(0, 1)
    pace = (4 * duty * (1 - duty)).clip(0.1) ** rng.uniform(0, 1) / minutes
    pace *= np.exp(between(rng, 0.03, 0.6) * wander(rng, len(duty), minutes))
    return ((rng.random() + pace.cumsum()) % 1 < duty).astype(float)


def timer(rng: Generator, length: int) -> Array:
    """Loads that a clock switches, at the same round times every day."""
    grid, minute = rng.choice([15, 30, 60, 60]), np.arange(length)
    load = np.zeros(length)
    for _ in range(rng.integers(1, 4)):
        start, minutes = rng.integers(DAY // grid) * grid, rng.integers(1, 600 // grid) * grid
        load += rng.uniform(0.3, 1) * ((minute - start) % DAY < minutes)
    return load


def building(rng: Generator, length: int) -> Array:
    """A house, a farm, a shop or a works: a routine, with machines that switch."""
    busy = routine(rng, length, between(rng, 5, 90), between(rng, 2, 50)).clip(0)
    load = between(rng, 0.1, 1) + between(rng, 0.05, 2) * busy
    load *= np.exp(between(rng, 0.02, 0.25) * power_law(rng, length, rng.uniform(0.8, 2.2)))
    size = between(rng, 0.05, 3)
    for _ in range(rng.integers(1, 6)):
        minutes = between(rng, 2, 150)
        rate = between(rng, 0.01, 1.5) / minutes / (1 + size) * (busy + between(rng, 0.01, 0.5))
        load += pulses(rng, rate, minutes, size * between(rng, 0.2, 2))
    if rng.random() < 0.35:
        load += between(rng, 0.05, 1.5) * timer(rng, length)
    for _ in range(rng.integers(0, 3)):
        duty = rng.uniform(0.2, 0.6) + 0.1 * wander(rng, length, 600)
        load += between(rng, 0.03, 0.5) * cycling(rng, duty, between(rng, 15, 150))
    return load


def heating(rng: Generator, length: int) -> Array:
    """One or a few heat pumps or chillers, switched or modulated, and hot water."""
    outside = wander(rng, length, 1500, 2) + rng.uniform(0, 0.8) * routine(rng, length, 150, 20)
    demand = (rng.uniform(0, 0.8) - rng.uniform(0.05, 0.3) * outside).clip(0, 1.2)
    load = np.full(length, between(rng, 0.003, 0.1))
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        lowest = rng.choice([1, rng.uniform(0.2, 0.7)])  # of the power, before it starts to cycle
        running = cycling(rng, demand / lowest, between(rng, 25, 300))
        ripple = 1 + between(rng, 0.01, 0.15) * wander(rng, length, between(rng, 5, 100))
        water = pulses(rng, np.full(length, rng.uniform(0, 3) / DAY), between(rng, 20, 70), 1.3)
        load += np.maximum(running * demand.clip(lowest), water.clip(0, 1.6)) * ripple
    return lfilter([0.5], [1, -0.5], load)


def turbine(rng: Generator, length: int) -> Array:
    """A turbine or a farm, from wind speed through a power curve."""
    speed = rng.uniform(5, 9) * np.exp(0.4 * power_law(rng, length, rng.uniform(1.7, 2.3), 5000))
    speed *= 1 + between(rng, 0.02, 0.14) * power_law(rng, length, 5 / 3, between(rng, 20, 200))
    share = ((speed**3 - 27) / (rng.uniform(10, 13) ** 3 - 27)).clip(0)
    knee = between(rng, 2, 12)
    stopped = pulses(rng, np.full(length, rng.uniform(0, 0.3) / DAY), 120, 1) > 0
    return share / (1 + share**knee) ** (1 / knee) * ~stopped - rng.choice([0, 0.002])


def signal(rng: Generator, length: int) -> Array:
    """Anything else: a temperature, a pressure, a state of charge, a plain wave."""
    wave = np.sin(2 * np.pi * np.arange(length) / rng.choice([DAY, between(rng, 240, 5000)]))
    noise = power_law(rng, length, rng.uniform(0, 5), between(rng, 200, 8000))
    values = rng.choice([0, 1, 1]) * wave + between(rng, 0.002, 3) * noise
    return values + rng.choice([0, 1, 1]) * between(rng, 1, 30) * values.std()


def schedule(rng: Generator, length: int) -> Array:
    """Flat stretches with jumps at any minute: kettles, chargers, pumps, dispatched plants."""
    minutes = between(rng, 5, 600)
    load = pulses(rng, np.full(length, between(rng, 0.02, 1.5) / minutes), minutes, 1)
    return load.clip(max=rng.choice([1, 9])) + rng.choice([0, 0.1])


def sun(length: int, first_day: float, latitude: float, longitude: float) -> tuple[Array, Array]:
    """The zenith and the azimuth in degrees, for minutes in UTC from `first_day` of the year."""
    minute = np.arange(length) + 0.5
    day = first_day + minute / DAY
    declination = solarposition.declination_spencer71(day)
    solar_minute = minute + 4 * longitude + solarposition.equation_of_time_spencer71(day)
    hour_angle = np.radians(solar_minute % DAY / 4 - 180)
    place = np.radians(latitude)
    zenith = solarposition.solar_zenith_analytical(place, hour_angle, declination)
    azimuth = solarposition.solar_azimuth_analytical(place, hour_angle, declination, zenith)
    return np.degrees(zenith), np.degrees(azimuth)


def clear_sky(zenith: Array) -> Array:
    """Haurwitz's global irradiance in W/m²."""
    height = np.cos(np.radians(zenith)).clip(1e-6)
    return 1098 * height * np.exp(-0.059 / height)


def clouds(rng: Generator, length: int) -> Array:
    """A clear-sky index: days of clear, broken and overcast sky."""
    weather = rng.normal(0.2, 0.7) + 1.3 * power_law(rng, length, 2.2, 4000)
    passing = power_law(rng, length, rng.uniform(1.4, 2), between(rng, 40, 300))
    open_sky = (1 + np.tanh((weather + 0.6 * passing) * between(rng, 1.5, 8))) / 2
    shade = 0.42 * np.exp(0.35 * weather.clip(max=0) + 0.3 * power_law(rng, length, 2.2, 400))
    return open_sky * (1 + 0.12 * np.exp(-(weather**2))) + (1 - open_sky) * shade.clip(max=1)


def sky(rng: Generator, length: int) -> tuple[Array, Array, Array]:
    """Global irradiance, zenith and azimuth, at some place and season."""
    zenith, azimuth = sun(length, *rng.uniform((0, 15, -15), (365, 58, 15)))
    return clear_sky(zenith) * clouds(rng, length), zenith, azimuth


def sunshine(rng: Generator, length: int) -> Array:
    return sky(rng, length)[0]


def tilted(rng: Generator, ghi: Array, zenith: Array, azimuth: Array) -> Array:
    """The irradiance on a panel of some tilt and orientation."""
    parts = irradiance.erbs(ghi.clip(0), zenith, 100)
    total = irradiance.get_total_irradiance(
        rng.uniform(5, 55),
        rng.normal(180, rng.choice([5, 50])),
        zenith,
        azimuth,
        parts["dni"].clip(0, 1000),
        ghi.clip(0),
        parts["dhi"],
        dni_extra=1367,
        model="haydavies",
    )
    return np.asarray(total["poa_global"])


def plant(rng: Generator, light: Array, zenith: Array) -> Array:
    """A PV plant's power: large ones average clouds out, hills shade, and inverters clip."""
    share = 1 / rng.choice([1, 1, between(rng, 1, 40)])
    power = lfilter([share], [1, share - 1], np.nan_to_num(light))
    power *= 1 - 0.1 * power / 1000
    if rng.random() < 0.4:
        power *= 0.65 + 0.35 * np.tanh((90 - rng.uniform(2, 15) - zenith) / 2)
    power = np.where(np.isnan(light), np.nan, (power - between(rng, 0.5, 15)).clip(0))
    return power.clip(max=np.nanmax(power) * rng.choice([1, 1, rng.uniform(0.55, 0.9)]))
