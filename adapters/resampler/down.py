"""Downsampling in a world: add up what the source holds, and send each interval at some time.

`Down` sends it at its end, `Carried` guesses it at its start, and `Aligned` knows it at its start.
"""

from collections.abc import Sequence

import numpy as np

from finestep.resamplers.core import SAMPLED, Array

from ..simulators.base import Inputs
from .batch import EntityBatch
from .carry import Carry
from .options import SeriesSettings, Timing


class Down(EntityBatch):
    undone: tuple[str, ...] = ("sent", "_total", "_since", "_until", "_delivered")

    def __init__(self, members: Sequence[SeriesSettings], timing: Timing, origin: int) -> None:
        super().__init__(members, timing, origin)
        self._total = np.zeros(len(members))  # of value times ticks
        self._since = self._until = origin  # the ticks that it covers
        self._delivered = False

    def advance(self, time: int, inputs: Inputs, source_stepped: bool | None) -> int:
        # A power may change at any time and still be added up. A total may not.
        strict = self.treatment.kind == "sum" or self.treatment.lag > 0 or self.treatment.ahead > 0
        if self.watch(time, inputs, source_stepped, strict):
            self.origin = time
        if self.inbox.values is not self.held:
            self.check_bounds(self.inbox.values[:, None], 1 / self.timing.parts)
        self.fresh = False
        self._take(time, self.inbox.values)
        if not self._delivered:
            self.sent = self.warm_up()
        to_step = self.timing.to_step
        return min(self.after(time, self.timing.from_step), time + to_step - time % to_step)

    def _take(self, time: int, values: Array) -> None:
        timing, treatment = self.timing, self.treatment
        if treatment.kind in SAMPLED or (treatment.kind == "step" and treatment.carries):
            if time % timing.to_step == 0:
                self._deliver(values)
        elif treatment.kind == "stored-end":  # that of the last row that has ended
            if (time + timing.early) % timing.to_step == 0 and time + timing.early > self.origin:
                self._deliver(values if treatment.late or timing.early else self.held)
        elif treatment.lag:
            # The ticks of a value's interval that lie before its time, and after it.
            before = treatment.lag * timing.from_step
            after = timing.from_step - before
            if self.on_edge(time):
                self._total = self._total + values * min(before, time)
            self._add(np.zeros_like(values), time)
            if self.on_edge(time) and after:
                self._total = self._total + values * after
        else:
            self._add(self.held, time)
            self._add(values, time + timing.early)

    def _add(self, values: Array, until: int) -> None:
        if until <= self._until:
            return
        self._total = self._total + values * (until - self._until)
        self._until = until
        if until % self.timing.to_step == 0:
            self._finish(self._total / self._ticks_per_value(until - self._since))
            self._total, self._since = np.zeros_like(self._total), until

    def _ticks_per_value(self, covered: int) -> int:
        ticks = {"mean": self.timing.to_step, "sum": self.timing.from_step}
        return ticks.get(self.treatment.kind, covered)

    def _finish(self, values: Array) -> None:
        # The mean of a switch, or of a mode's number, is none of its states.
        states = list(self.inbox.whole_types)
        values[states] = self.inbox.values[states]
        self._deliver(values)

    def _deliver(self, values: Array) -> None:
        self.sent, self.fresh, self._delivered = self.plain(values), True, True


class Carried(Down):
    """For a `mean` or a `sum`. What it sends stays within the range that the source has shown."""

    undone = (*Down.undone, "_carry")

    def __init__(self, members: Sequence[SeriesSettings], timing: Timing, origin: int) -> None:
        super().__init__(members, timing, origin)
        self._carry = Carry.opened(len(members))
        self._low = self._high = np.full(len(members), np.nan)
        self._scale = timing.parts if self.treatment.kind == "sum" else 1
        self._delivered = True  # the account counts on no energy before the first guess

    def _take(self, time: int, values: Array) -> None:
        super()._take(time, values)
        newest = values * self._scale
        self._low, self._high = np.fmin(self._low, newest), np.fmax(self._high, newest)
        if time % self.timing.to_step == 0:
            self._carry = self._carry.guessing(newest, self._low, self._high)
            self._deliver(self._carry.sent)

    def _finish(self, values: Array) -> None:
        self._carry = self._carry.after(values)


class Aligned(Down):
    """For a `mean` or a `sum` whose source runs `ahead` by at least the interval to send."""

    undone = (*Down.undone, "_known")

    def __init__(self, members: Sequence[SeriesSettings], timing: Timing, origin: int) -> None:
        super().__init__(members, timing, origin)
        self._known: tuple[tuple[float, Array], ...] = ()  # when each value begins, in ticks

    def _take(self, time: int, values: Array) -> None:
        timing = self.timing
        if self.on_edge(time):
            begins = time + (self.treatment.ahead - self.treatment.lag) * timing.from_step
            self._known = (*(self._known or self._skipped(begins)), (begins, values))
        if time % timing.to_step:
            return
        end = time + timing.to_step
        edges = np.array([begins for begins, _ in self._known])
        if edges[-1] + timing.from_step < end:
            self.inbox.refuse(0, f"does not know its source until {end}. Raise `ahead` by one.")
        ticks = np.diff(np.append(edges, end).clip(time, end))
        parts = [
            share * known for share, (_, known) in zip(ticks, self._known, strict=True) if share
        ]
        self._deliver(sum(parts, np.zeros_like(values)) / self._ticks_per_value(timing.to_step))
        self._known = self._known[max(int(np.searchsorted(edges, end, "right")) - 1, 0) :]

    def _skipped(self, begins: float) -> list[tuple[float, Array]]:
        """What lies before the source's first value: the history, or else as in a warm-up."""
        count = self.treatment.ahead
        skipped = np.repeat(np.array(self.warm_up(), float)[:, None], count, axis=1)
        for row, member in enumerate(self.members):
            history = member.history[-count:]
            skipped[row, count - len(history) :] = history
        return [(begins - (count - i) * self.timing.from_step, skipped[:, i]) for i in range(count)]
