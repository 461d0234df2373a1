"""Made-up devices by the minute that run into limits: ratings, full work and base loads."""

import numpy as np
from numpy.random import Generator

from finestep.resamplers.core import Array

from .synthetic import DAY, between, building, cycling, power_law, pulses, routine, timer, wander


def _measured(rng: Generator, power: Array) -> Array:
    """Exact as from a model, or with the ripple and the standby draw that a meter would see."""
    if rng.random() < 0.4:
        return power
    ripple = between(rng, 0.001, 0.04) * wander(rng, len(power), between(rng, 1, 300))
    return power * (1 + ripple) + rng.choice([0, between(rng, 0.001, 0.03)])


def _sessions(rng: Generator, length: int, arrival: float, usual_minutes: float) -> Array:
    """One charging point, at its rating of 1 while a car is there and not yet full."""
    power, grid = np.zeros(length + DAY), rng.choice([1, 1, 1, 15, 60])
    taper_minutes, chance = rng.choice([1, 1, between(rng, 10, 60)]), rng.uniform(0.2, 1)
    days = np.flatnonzero(rng.random(length // DAY) < chance)
    starts = (
        (days * DAY + rng.normal(arrival, between(rng, 20, 240), len(days)) % DAY) // grid * grid
    )
    for start in starts.astype(int):
        minutes = int(min(rng.lognormal(np.log(usual_minutes), 0.5) + 5, 900))
        power[start : start + minutes] = np.minimum(np.arange(minutes, 0, -1) / taper_minutes, 1)
    return power[:length]


def wallbox(rng: Generator, length: int) -> Array:
    return _measured(rng, _sessions(rng, length, rng.uniform(0, DAY), between(rng, 50, 300)))


def car_park(rng: Generator, length: int) -> Array:
    """Several charging points for cars of several ratings, perhaps behind load management."""
    arrival, minutes = rng.uniform(420, 1100), between(rng, 60, 300)
    points = range(round(between(rng, 2, 40)))
    power = sum(
        rng.choice([0.5, 1, 1, 1.6]) * _sessions(rng, length, arrival, minutes) for _ in points
    )
    power = np.asarray(power) * np.where(np.arange(length) // DAY % 7 < 5, 1, rng.uniform(0, 1))
    return _measured(rng, power.clip(max=power.max() * rng.choice([1, 1, rng.uniform(0.5, 0.9)])))


def thermostat(rng: Generator, length: int) -> Array:
    """A heat pump, a boiler or a chiller that is either on or off."""
    weather = wander(rng, length, 1500, 2) + rng.uniform(0, 1) * routine(rng, length, 150, 20)
    duty = rng.uniform(0.2, 0.7) + rng.uniform(0.05, 0.3) * weather
    return _measured(rng, cycling(rng, duty, between(rng, 30, 300)))


def shifts(rng: Generator, length: int) -> Array:
    """A works that switches between its base load and full work, with breaks and stoppages."""
    working = routine(rng, length, between(rng, 0.5, 30), between(rng, 0.1, 30)).clip(0, 1)
    if rng.random() < 0.5:
        working = (working > 0.5).astype(float)
    if rng.random() < 0.6:  # furnaces, presses and breaks
        minutes = between(rng, 8, 120)
        stopped = pulses(rng, np.full(length, between(rng, 0.03, 0.6) / minutes), minutes, 1)
        working *= 1 - rng.uniform(0.2, 1) * stopped.clip(max=1)
    if rng.random() < 0.6:
        working *= 1 + between(rng, 0.01, 0.12) * power_law(rng, length, rng.uniform(0.7, 2))
    return _measured(rng, working + between(rng, 0.03, 0.8))


def battery(rng: Generator, length: int) -> Array:
    """A store that follows a schedule or a wish, within its rating in both directions."""
    if rng.random() < 0.5:
        minutes = between(rng, 30, 300)
        rate = np.full(length, between(rng, 0.05, 0.6) / minutes)
        wish = pulses(rng, rate, minutes, 1) - pulses(rng, rate, minutes, 1)
        wish += rng.choice([0, 1]) * (timer(rng, length) - timer(rng, length))
    else:
        wish = power_law(rng, length, rng.uniform(1.2, 2.5), between(rng, 100, 1500))
        wish += rng.uniform(0, 3) * (routine(rng, length, between(rng, 10, 120), 20) - 0.5)
        wish = np.sign(wish) * (np.abs(wish) - rng.uniform(0, 1)).clip(0)
    rating = np.abs(wish).max() * rng.uniform(0.3, 1) + 1e-9
    return _measured(rng, (wish / rating).clip(-1, rng.choice([1, rng.uniform(0.5, 1)])))


def night_heating(rng: Generator, length: int) -> Array:
    """Boilers and storage heaters that a tariff releases at night, and that run until hot."""
    minute, load = np.arange(length), np.zeros(length)
    for _ in range(rng.integers(1, 4)):
        grid = rng.choice([1, 15, 30, 60])
        since = minute - rng.normal(0, 150) // grid * grid + DAY
        needs = between(rng, 40, 400) * rng.lognormal(0, rng.uniform(0.1, 0.5), length // DAY + 3)
        load += rng.uniform(0.5, 2) * (since % DAY < needs[(since // DAY).astype(int)])
    return load


def business(rng: Generator, length: int) -> Array:
    """A building with one or two large devices."""
    load = building(rng, length)
    for device in rng.choice([shifts, shifts, thermostat, night_heating], rng.integers(1, 3)):  # type: ignore[arg-type]
        load = load + load.std() * between(rng, 1, 10) * device(rng, length)
    return load
