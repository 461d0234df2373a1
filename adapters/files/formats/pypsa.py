"""PyPSA's storage results, whose charge is that at the end of each row's interval."""

from dataclasses import replace

import numpy as np

from ..reading import Reading
from ..table.sheet import quote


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
    kinds, notes = dict(reading.kinds), []
    for row in np.flatnonzero(ends.any(1)):
        store, power = stores[row], powers[(same * ends)[row].argmax()]
        kinds[store] = "stored-end"
        if kinds[power] == "mean" and power not in reading.told:
            kinds[power] = "step"  # only held does it balance the charge in every part
        notes.append(f"{quote(store)} follows {quote(power)} of its own row")
    return replace(reading, kinds=kinds, notes=reading.notes + notes[:3])


def _agreement(changes: np.ndarray, flows: np.ndarray) -> np.ndarray:
    """(stores, powers): the size of the cosine between their columns, with gaps as zeros."""
    one, other = np.nan_to_num(changes), np.nan_to_num(flows)
    sizes = np.sqrt(((one**2).T @ np.isfinite(flows)) * (np.isfinite(changes).T @ other**2))
    return np.abs(one.T @ other) / (sizes + 1e-300)
