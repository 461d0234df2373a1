"""Downsampling in a world: add up what the source holds, and deliver each interval at its end."""

from collections.abc import Sequence

import numpy as np

from finestep.resamplers.core import SAMPLED, Array

from ..simulators.base import Inputs
from .batch import EntityBatch
from .options import SeriesSettings, Timing


class Down(EntityBatch):
    def __init__(self, members: Sequence[SeriesSettings], timing: Timing, origin: int) -> None:
        super().__init__(members, timing, origin)
        self._total = np.zeros(len(members))  # of value times ticks
        self._since = self._until = origin  # the ticks that it covers
        self._delivered = False

    def step(self, time: int, inputs: Inputs, source_stepped: bool | None) -> int:
        timing, kind, held = self.timing, self.treatment.kind, self.inbox.values
        self.fresh = False
        # A power may change at any time and still be added up. A total may not.
        reaches_back = self.treatment.late or self.treatment.centred
        if self.watch(time, inputs, source_stepped, strict=kind == "sum" or bool(reaches_back)):
            self.origin = time
        values = self.inbox.values
        if values is not held:
            self.check_bounds(values[:, None], timing.from_step / timing.to_step)
        if kind in SAMPLED:
            if time % timing.to_step == 0:
                self._deliver(values)
        elif kind == "stored-end":  # that of the last row that has ended
            if (time + timing.early) % timing.to_step == 0 and time + timing.early > self.origin:
                self._deliver(values if self.treatment.late or timing.early else held)
        elif reaches_back:
            # The ticks of a value's interval that lie before its time, and after it.
            before = timing.from_step if self.treatment.late else timing.from_step / 2
            after = timing.from_step - before
            if self.on_edge(time):
                self._total += values * min(before, time)
            self._add(np.zeros_like(values), time)
            if self.on_edge(time) and after:
                self._total += values * after
        else:
            self._add(held, time)
            self._add(values, time + timing.early)
        if not self._delivered:
            self.sent = self.warm_up()
        return min(
            self.after(time, timing.from_step), time + timing.to_step - time % timing.to_step
        )

    def _add(self, values: Array, until: int) -> None:
        if until <= self._until:
            return
        self._total += values * (until - self._until)
        self._until = until
        if until % self.timing.to_step == 0:
            ticks = {"mean": self.timing.to_step, "sum": self.timing.from_step}
            self._deliver(self._total / ticks.get(self.treatment.kind, until - self._since))
            self._total, self._since = np.zeros_like(self._total), until

    def _deliver(self, values: Array) -> None:
        self.sent, self.fresh, self._delivered = self.plain(values), True, True
