"""What the sources of a batch of entities have sent, checked and as arrays."""

import math
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np

from finestep.resamplers import InputError
from finestep.resamplers.core import ADDITIVE, Array
from finestep.resamplers.timeseries import LARGEST

from ..simulators.base import Inputs
from .options import SeriesSettings, numbers

_NOTHING: dict[str, Any] = {}


class Inbox:
    """A source's last value holds until it sends another. Several sources are added up."""

    def __init__(self, members: Sequence[SeriesSettings]) -> None:
        self.members, self.time = members, 0
        self._eids = [member.eid for member in members]
        self._treatment = members[0].treatment
        self._held: list[dict[str, Any]] = [{} for _ in members]
        self._held_guides: list[dict[str, Any]] = [{} for _ in members]
        self._ports: list[dict[str, Any]] = []
        self.values = np.full(len(members), np.nan)
        # By entity of kind "step": bool or int, while its source has sent nothing else.
        self.whole_types: dict[int, type] = {}
        self._maybe_whole = set(range(len(members) if self._treatment.kind == "step" else 0))

    def read(self, time: int, inputs: Inputs) -> Array | None:
        """Update `values`, and return what they were if a source sent something else."""
        self.time, self._ports = time, self._port(inputs, "value")
        with suppress(TypeError, ValueError):  # what cannot be compared is refused below
            if self._ports == self._held:  # most steps: mosaik repeats what it has cached
                return None
        for held, port in zip(self._held, self._ports, strict=True):
            held.update(port)
        try:
            values = np.array([sum(held.values()) for held in self._held], float)
            plain = values.ndim == 1 and np.abs(values).max() < LARGEST
        except TypeError, ValueError:
            plain = False
        counts = set(map(len, self._held))
        if not (
            plain and (counts == {1} or (0 not in counts and self._treatment.kind in ADDITIVE))
        ):
            values = np.array([self._checked(row) for row in range(len(self._held))])
        self._note_types()
        before, self.values = self.values, values
        return before

    def silent(self) -> list[int]:
        """The entities whose sources send events, and did not all send one just now."""
        pairs = zip(self._held, self._ports, strict=True)
        return [row for row, (held, port) in enumerate(pairs) if len(port) < len(held)]

    def forecasts(self, inputs: Inputs) -> dict[int, Array]:
        """The lists that have just come in, by entity."""
        found = {}
        for row, port in enumerate(self._port(inputs, "forecast")):
            lists = [self._list(row, s, sent) for s, sent in port.items() if sent is not None]
            if len(lists) > 1:
                self._need_additive(row)
            if lists and (length := min(map(len, lists))):
                found[row] = np.sum([each[:length] for each in lists], axis=0)
                if self._treatment.gaps == "error" and np.isnan(found[row]).any():
                    self._refuse_gap(row, next(iter(port)), "a forecast with a gap")
        return found

    def guides(self, inputs: Inputs) -> Array:
        """(entities, guides, fine steps from now on). A number is a list of one."""
        rows = []
        for row, (held, port) in enumerate(
            zip(self._held_guides, self._port(inputs, "guide"), strict=True)
        ):
            # A list is used up as time goes on, and a number holds.
            held.update({s: sent for s, sent in port.items() if np.ndim(sent) == 0})
            sent = held | port
            rows.append([self._list(row, s, np.atleast_1d(sent[s])) for s in sorted(sent)])
        length = min((len(guide) for guides in rows for guide in guides), default=0)
        if len(set(map(len, rows))) > 1:
            self.refuse(
                0,
                "and the entities batched with it get their guides at different times. "
                "Let all guides start with the values.",
            )
        return np.array([[guide[:length] for guide in guides] for guides in rows], ndmin=3)

    def refuse(self, row: int, problem: str) -> NoReturn:
        raise InputError(f"At time {self.time}, {self.members[row].title} {problem}")

    def sources(self, row: int) -> str:
        return " and ".join(self._held[row]) or "its source"

    def _note_types(self) -> None:
        for row in list(self._maybe_whole):
            value = next(iter(self._held[row].values()), None)
            if isinstance(value, bool | np.bool_):
                self.whole_types.setdefault(row, bool)
            elif isinstance(value, Integral):
                self.whole_types[row] = int
            elif value is not None and not math.isnan(value):
                self._maybe_whole.remove(row)
                self.whole_types.pop(row, None)

    def _port(self, inputs: Inputs, attr: str) -> list[dict[str, Any]]:
        try:
            return [inputs[eid][attr] for eid in self._eids]
        except KeyError:
            return [inputs.get(eid, _NOTHING).get(attr, _NOTHING) for eid in self._eids]

    def _checked(self, row: int) -> float:
        held = self._held[row]
        if len(held) > 1:
            self._need_additive(row)
        total = 0.0 if held else math.nan
        for source, value in held.items():
            if value is not None and (
                not isinstance(value, Real | np.bool_) or abs(float(value)) >= LARGEST
            ):
                self.refuse(row, f"got {value!r} from {source}. Send it finite numbers.")
            if value is None or math.isnan(value):
                if self._treatment.gaps == "error":
                    self._refuse_gap(row, source, repr(value))
                return self.values[row] if self._treatment.gaps == "hold" else math.nan
            total += float(value)
        return total

    def _list(self, row: int, source: str, sent: Any) -> Array:
        return numbers(sent, f"At time {self.time}, what {source} sent {self.members[row].title}")

    def _need_additive(self, row: int) -> None:
        if (kind := self._treatment.kind) not in ADDITIVE:
            self.refuse(
                row, f"has several sources, and {kind!r} values do not add up. Give each its own."
            )

    def _refuse_gap(self, row: int, source: str, what: str) -> NoReturn:
        self.refuse(
            row,
            f'got {what} from {source}. Fill the gap, or say what to send for it: gaps="hold", '
            '"none" or "nan".',
        )
