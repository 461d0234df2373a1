"""Home Assistant's history: a row whenever an entity's state changes, which then holds."""

from dataclasses import replace

import numpy as np

from finestep.resamplers import InputError

from ..names import listing
from ..reading import Reading
from ..table.numbers import is_numeric
from ..table.sheet import Sheet
from ..table.spelling import distinct
from .facts import Facts, columns_named

_COLUMNS = ("entity_id", "state", "last_changed")


def describe(sheet: Sheet) -> Facts | None:
    if not columns_named(sheet, *_COLUMNS):
        return None
    return Facts(label="start", log=True, prepare=_numeric_states, finish=_as_states)


def _numeric_states(sheet: Sheet) -> Sheet:
    own = (sheet.cells[name] for name in columns_named(sheet, *_COLUMNS) or ())
    cells = dict(zip(_COLUMNS, own, strict=True))
    (entities, codes), states = distinct(cells["entity_id"]), cells["state"]
    numeric = np.array([is_numeric(states.filter(codes == n), ()) for n in range(len(entities))])
    if not numeric.any():
        raise InputError(f"No state of {listing(entities, 5)} is a number. Export a sensor.")
    others = np.array(entities)[~numeric].tolist()
    notes = [f"left out as text: {listing(others, 5)}"] if others else []
    sheet = replace(sheet, cells=cells, keys=["entity_id"], notes=sheet.notes + notes)
    return sheet.take(np.flatnonzero(numeric[codes]))


def _as_states(reading: Reading) -> Reading:
    """A power holds until it changes, and an energy sensor is always a counter."""
    states = {"mean": "step", "sum": "cumulative"}
    changed = {
        n: states[k] for n, k in reading.kinds.items() if k in states and n not in reading.told
    }
    origins = reading.origins | dict.fromkeys(changed, "by the Home Assistant format")
    return replace(reading, kinds=reading.kinds | changed, origins=origins)
