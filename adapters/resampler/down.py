"""Downsampling in a world: add up what the source holds, and deliver each interval at its end."""

from collections.abc import Sequence

import numpy as np

from finestep.resamplers.contract import SAMPLED
from finestep.resamplers.task import Array

from ..simulators.base import Inputs
from .lane import Lane
from .options import Series, Timing


class Down(Lane):
    def __init__(self, members: Sequence[Series], timing: Timing, origin: int) -> None:
        super().__init__(members, timing, origin)
        self._total = np.zeros(len(members))  # of value times ticks
        self._since = self._until = origin  # the ticks that it covers
        self._delivered = False

    def step(self, time: int, inputs: Inputs, source_stepped: bool | None) -> int:
        timing, kind, held = self.timing, self.treatment.kind, self.inbox.values
        self.fresh = False
        # A power may change at any time and still be added up. A total may not.
        if self.watch(
            time, inputs, source_stepped, strict=kind == "sum" or bool(self.treatment.late)
        ):
            self.origin = time
        values = self.inbox.values
        if values is not held:
            self.check_bounds(values[:, None], timing.from_step / timing.to_step)
        if kind in SAMPLED:
            if time % timing.to_step == 0:
                self._deliver(values)
        elif self.treatment.late:
            if self.on_edge(time):
                self._total += values * min(timing.from_step, time)
            self._add(0 * self._total, time)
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
