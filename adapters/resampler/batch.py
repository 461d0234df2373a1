"""What upsampling and downsampling entities share: one batch on one source's clock."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from finestep.resamplers.core import Array, Rules, check_meter, count_meter_changes, outside_bounds

from ..simulators.base import Inputs
from .inbox import Inbox
from .options import SeriesSettings, Timing


class EntityBatch:
    """Entities with one treatment whose first values came at the same time, `origin`."""

    # What a step adds to, and replaces rather than changes. See `step`.
    undone: tuple[str, ...] = ()
    guided = False

    def __init__(self, members: Sequence[SeriesSettings], timing: Timing, origin: int) -> None:
        self.members, self.timing, self.origin = members, timing, origin
        self.eids = [member.eid for member in members]
        self.treatment = members[0].treatment
        self.rules = Rules(
            self.treatment.kind, np.array([m.bounds for m in members]), self.treatment.conserve
        )
        self._bounded = bool(np.isfinite(self.rules.bounds).any())
        self.inbox = Inbox(members)
        self.sent: list[float | None] = [member.idle for member in members]
        self.held = self.inbox.values  # the source's values before this step
        self.fresh = False  # whether `sent` starts a new step just now
        # Until a value changes, the source's steps may turn out to lie elsewhere on the clock.
        self.settled = False
        self._steps_are_known = True
        self._meter_changes = np.zeros((3, len(members)), int)
        self._time = -1
        self._before_step: dict[str, Any] = {}

    def step(self, time: int, inputs: Inputs, source_stepped: bool | None) -> int:
        """Take the inputs, update `sent`, and return when the next step is due.

        In a same-time loop a step comes again with new values, and the earlier try is undone.
        """
        if time == self._time:
            vars(self).update(self._before_step)
        else:
            self._time, self.held = time, self.inbox.values
            self._before_step = {name: getattr(self, name) for name in self.undone}
        return self.advance(time, inputs, source_stepped)

    def advance(self, time: int, inputs: Inputs, source_stepped: bool | None) -> int:
        """One try of `step`."""
        raise NotImplementedError

    def forecast(self) -> list[list[Any]]:
        return [[value] for value in self.sent]

    def on_edge(self, time: int) -> bool:
        return (time - self.origin) % self.timing.from_step == 0

    def after(self, time: int, step: int) -> int:
        """The next multiple of `step` on the source's clock."""
        return time + step - (time - self.origin) % step

    def watch(self, time: int, inputs: Inputs, source_stepped: bool | None, strict: bool) -> bool:
        """Read the inputs, and refuse a source that does not keep to `from_step`.

        Returns whether its clock has to be moved: it has just begun its first whole interval.
        """
        inbox = self.inbox
        if (strict or not inputs) and source_stepped is False and not self.on_edge(time):
            inbox.time = time
            return False
        before = inbox.read(time, inputs)
        changed = np.empty(0, int)
        if before is not None and time > self.origin:
            changed = np.flatnonzero((before != inbox.values) & ~np.isnan(before + inbox.values))
        if len(changed) and self.treatment.kind == "cumulative":
            self._check_meters(before, inbox.values)
        # Without lazy stepping, a source that is still at work looks like one that has ended.
        self._steps_are_known &= not (source_stepped is False and len(changed))
        missed = source_stepped is False and self._steps_are_known
        # A total counts each time that it is sent, so even an unchanged one must come at each step.
        counted = self.treatment.kind == "sum" and self.treatment.gaps != "hold"
        if self.on_edge(time):
            self.settled |= len(changed) > 0
            if counted and time > self.origin:
                self._check_fresh(range(len(self.eids)) if missed else inbox.silent())
            return False
        if not strict or not (len(changed) or (counted and source_stepped)):
            return False
        if not self.settled:
            self.settled = True
            return True
        row = changed[0] if len(changed) else 0
        inbox.refuse(
            row,
            f"got a new value from {inbox.sources(row)}, "
            f"{(time - self.origin) % self.timing.from_step} into an interval of "
            f"from_step={self.timing.from_step}. Set from_step to the source's real step.",
        )

    def check_bounds(self, values: Array, parts: float) -> None:
        if self._bounded and (outside := outside_bounds(values, parts, self.rules)).any():
            row, column = np.argwhere(outside)[0]
            self.inbox.refuse(
                row,
                f"got {values[row, column]:g} from {self.inbox.sources(row)}, outside the bounds "
                f"{self.members[row].bounds}. Widen them, or correct the source.",
            )

    def plain(self, values: Array) -> list[Any]:
        """Plain numbers, which travel anywhere, with what was asked for in gaps."""
        if self.treatment.gaps == "nan" or not np.isnan(values).any():
            listed = values.tolist()
        else:
            listed = np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
        for row, whole_type in self.inbox.whole_types.items():
            listed[row] = _as_type(listed[row], whole_type)
        return listed

    def warm_up(self) -> list[float | None]:
        """Until there is a result: `initial`, or else no total, or else the newest value."""
        if self.treatment.kind == "sum":
            return [member.idle for member in self.members]
        newest = zip(self.members, self.plain(self.inbox.values), strict=True)
        return [value if member.initial is None else member.initial for member, value in newest]

    def _check_meters(self, before: Any, now: Array) -> None:
        """Refuse a source that keeps falling. A first fall or two may be resets or corrections."""
        self._meter_changes += count_meter_changes(before[:, None], now[:, None])
        falls = self._meter_changes[1:].sum(0)
        for row in np.flatnonzero((now < before) & (falls > 2)).tolist():
            title = f"At time {self.inbox.time}, what {self.members[row].title} gets"
            check_meter(title, *self._meter_changes[:, row])

    def _check_fresh(self, stale: Sequence[int]) -> None:
        for row in stale:
            if abs(self.inbox.values[row]) > 0:
                self.inbox.refuse(
                    row,
                    f"got no new total from {self.inbox.sources(row)}, and would count the last "
                    f"one twice. Set from_step={self.timing.from_step} to the source's real step "
                    'or, if it sends only changes, gaps="hold".',
                )


def _as_type(value: Any, whole_type: type) -> Any:
    if isinstance(value, list):
        return [_as_type(each, whole_type) for each in value]
    return whole_type(value) if value is not None and value.is_integer() else value
