"""PyPSA's storage results, whose charge is that at the end of each row's interval."""

import re
from dataclasses import replace

import numpy as np

from ..names import quote
from ..reading import Reading
from ..table.sheet import Sheet
from .facts import Facts, Variable

_VARIABLES = (
    Variable(r"(.*\W)?state_of_charge(\W.*)?", "stored-end"),
    Variable(r"(.*\W)?(p|p_store|p_dispatch|inflow|spill)(\W.*)?", "step", "power"),
)


def describe(sheet: Sheet) -> Facts | None:
    charged = any(re.fullmatch(_VARIABLES[0].pattern, name) for name in sheet.cells)
    return Facts(_VARIABLES, "start") if "snapshot" in sheet.cells and charged else None


def with_charges_at_ends(reading: Reading) -> Reading:
    """In any table: a charge that follows the power of its own row, as PyPSA's does."""
    stores = [name for name in reading.having("stored") if name not in reading.told]
    powers = [n for n in reading.having("mean", "sum", "step") if reading.labels[n] == "start"]
    inflows = [name for name in powers if re.search("inflow|spill|zufluss", name, re.I)]
    powers = [name for name in powers if name not in inflows]
    if not stores or not powers or reading.parts:
        return reading
    values = reading.gapless()
    changes, flows = values[stores].diff().to_numpy()[1:], values[powers].to_numpy()
    others = np.column_stack([np.ones(len(values)), np.nan_to_num(values[inflows])])
    same, before = (
        _agreement(_unexplained(changes, others[rows]), _unexplained(flows[rows], others[rows]))
        for rows in (slice(1, None), slice(None, -1))
    )
    # A smooth power agrees with the change either way, so the other way must be far worse.
    enough = len(changes) >= 4 + len(inflows)
    ends = (same > 0.97) & (1 - before > 5 * (1 - same) + 1e-9) & enough
    kinds, origins = dict(reading.kinds), dict(reading.origins)
    for row in np.flatnonzero(ends.any(1)):
        store, power = stores[row], powers[(same * ends)[row].argmax()]
        kinds[store], origins[store] = "stored-end", f"as it follows {quote(power)} of its own row"
        for name in (power, *inflows):
            if kinds[name] == "mean" and name not in reading.told:
                kinds[name], origins[name] = "step", "held, to balance the charge"
    return replace(reading, kinds=kinds, origins=origins)


def _unexplained(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """What is left of each column beside a steady gain or loss, and the inflows."""
    return values - terms @ np.linalg.lstsq(terms, np.nan_to_num(values))[0]


def _agreement(changes: np.ndarray, flows: np.ndarray) -> np.ndarray:
    """(stores, powers): the size of the cosine between their columns, with gaps as zeros."""
    one, other = np.nan_to_num(changes), np.nan_to_num(flows)
    sizes = np.sqrt(((one**2).T @ np.isfinite(flows)) * (np.isfinite(changes).T @ other**2))
    return np.abs(one.T @ other) / (sizes + 1e-300)
