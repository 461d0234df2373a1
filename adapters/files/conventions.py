"""Conventions of well-known sources that their headers do not state."""

import re
from dataclasses import replace

import numpy as np

from finestep.resamplers.clock import DAY_NS, Step

from .reading import Reading
from .sheet import Sheet, quote

_TOTALS = re.compile(r"sunshine_duration|snowfall|showers|rain|precipitation|et0_|evapotrans")


def is_open_meteo(sheet: Sheet, step: Step) -> bool:
    """Its daily files are left out: they name the day that they describe."""
    return step.ns < DAY_NS and any("utc_offset_seconds" in row for row in sheet.titles)


def as_open_meteo(reading: Reading, labelled: bool) -> Reading:
    """Radiation and rain are of the preceding interval there, and all else is a sample."""
    natures = dict(reading.natures)
    for name in natures.keys() - reading.told:
        if re.search("_instant|_probability", name):
            natures[name] = "instant"
        elif name in reading.assumed:
            natures[name] = "sum" if _TOTALS.match(name) else "instant"
    reading = replace(reading, natures=natures)
    ending = [] if labelled else reading.having("mean", "sum")
    return replace(reading, labels=reading.labels | dict.fromkeys(ending, "end"))


def with_charges_at_ends(reading: Reading) -> Reading:
    """PyPSA and others store a charge in the row of the power that led to it."""
    stores = [name for name in reading.having("stored") if name not in reading.told]
    powers = [n for n in reading.having("mean", "sum", "step") if reading.labels[n] == "start"]
    if not stores or not powers:
        return reading
    values = reading.gapless()
    changes, flows = values[stores].diff().to_numpy()[1:], values[powers].to_numpy()
    same, before = (_agreement(changes, rows) for rows in (flows[1:], flows[:-1]))
    # A smooth power agrees with the change either way, so the other way must be far worse.
    ends = (same > 0.97) & (1 - before > 5 * (1 - same) + 1e-9) & (len(changes) >= 4)
    natures, notes = dict(reading.natures), []
    for row in np.flatnonzero(ends.any(1)):
        store, power = stores[row], powers[(same * ends)[row].argmax()]
        natures[store] = "stored-end"
        if natures[power] == "mean" and power not in reading.told:
            natures[power] = "step"  # only held does it balance the charge in every part
        notes.append(f"{quote(store)} follows {quote(power)} of its own row")
    return replace(reading, natures=natures, notes=reading.notes + notes[:3])


def _agreement(changes: np.ndarray, flows: np.ndarray) -> np.ndarray:
    """(stores, powers): the size of the cosine between their columns, with gaps as zeros."""
    one, other = np.nan_to_num(changes), np.nan_to_num(flows)
    sizes = np.sqrt(((one**2).T @ np.isfinite(flows)) * (np.isfinite(changes).T @ other**2))
    return np.abs(one.T @ other) / (sizes + 1e-300)
