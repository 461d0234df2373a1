"""Upsampling in a world: when each coarse value arrives, and when its parts leave."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from finestep.resamplers.core import ADDITIVE, SAMPLED, Array, Noise, Stream, Task, sign_limits

from ..simulators.base import Inputs
from .batch import EntityBatch
from .options import SeriesSettings, Timing

_REPEATS = 5000  # of a constant that are worth keeping as history


class Up(EntityBatch):
    undone = ("sent", "_owed", "_since_sent", "_second_half")

    def __init__(
        self,
        members: Sequence[SeriesSettings],
        timing: Timing,
        origin: int,
        foreseen: bool,
        guided: bool,
    ) -> None:
        super().__init__(members, timing, origin)
        treatment = self.treatment
        self._foreseen, self.guided = foreseen, guided
        self.settled = foreseen or guided
        if guided and not treatment.model.takes_guides:
            self.inbox.time = origin
            self.inbox.refuse(
                0,
                f"got a guide, which {treatment.model.name!r} cannot use. "
                "Leave it out, or use 'auto'.",
            )
        # In intervals from the present one: that which arrives, and that which leaves.
        self._arriving = treatment.ahead - treatment.late
        # An interval around its time has begun half a step earlier. If it comes ahead, its first
        # half leaves at the end of the source's step before, and so on time.
        self._half_early = treatment.centred and treatment.ahead > 0
        self._second_half: Array | None = None
        self._leaving = min(self._arriving, 0) + self._half_early - treatment.delay
        self._parts = timing.to_step // timing.common_step  # of each value that is sent
        self._forecasts: dict[int, tuple[int, Array]] = {}
        self._fine: Array | None = None  # (entities, parts from the start of this interval on)
        self._at = self._since_sent = 0  # parts into the interval, and into the step being sent
        self._owed = np.zeros(len(members))
        length = max(len(member.history) for member in members)
        history = np.full((len(members), length), np.nan)
        for row, member in enumerate(members):
            history[row, length - len(member.history) :] = member.history
        self._begin(origin, history)

    def _begin(self, origin: int, history: Array) -> None:
        timing, members = self.timing, self.members
        self.origin, self._history = origin, history
        start_s = (timing.start_s or 0) + origin * timing.tick_s
        start_s -= timing.step_s / 2 if self.treatment.centred else 0
        first, offset_s = divmod(start_s, timing.step_s)
        noise = Noise.keyed(*zip(*((m.seed, m.name, m.group) for m in members), strict=True))
        template = Task(
            history,
            timing.factor,
            timing.step_s,
            range(0),
            first=int(first),
            offset_s=offset_s,
            noise=noise,
        )
        self._stream = Stream(self.treatment.model, template, self.rules, self.treatment.sees_all)
        self._oldest = self._arriving - history.shape[1]
        if history.size:
            self._stream.put(self._oldest, history)

    def advance(self, time: int, inputs: Inputs, source_stepped: bool | None) -> int:
        timing, held = self.timing, self.held
        if self.watch(time, inputs, source_stepped, strict=True):
            repeats = min((time - self.origin) // timing.from_step + 1, _REPEATS)
            self._begin(time, np.hstack([self._history, np.tile(held[:, None], repeats)]))
        part, rest = divmod(time - self.origin, timing.common_step)
        self.fresh = not rest and part % self._parts == 0
        if not rest:
            interval, self._at = divmod(part, timing.factor)
            if self.guided and (guides := self.inbox.guides(inputs)).size:
                into_interval = timing.factor // 2 if self.treatment.centred else 0
                self._stream.put_guides(part + into_interval - self.treatment.late, guides)
            if self._at == 0:
                self._receive(interval + self._arriving, inputs)
                self._prepare(interval + self._leaving)
            self._send()
        return self.after(time, timing.common_step)

    def forecast(self) -> list[list[Any]]:
        """The values of the next `horizon` steps, this one first, as far as they are known."""
        if self._fine is None:
            return super().forecast()
        start = max(self._at - self._since_sent, 0) if self._parts > 1 else self._at
        parts = self._fine[:, start : start + (self.treatment.horizon or 1) * self._parts]
        if self._parts == 1:
            return self.plain(parts)
        steps = parts[:, : parts.shape[1] // self._parts * self._parts]
        later = self.plain(self._merge(steps.reshape(len(parts), -1, self._parts))[:, 1:])
        return [[now, *rest] for now, rest in zip(self.sent, later, strict=True)]

    def _receive(self, position: int, inputs: Inputs) -> None:
        values = self.inbox.values[:, None]
        news = self.inbox.forecasts(inputs) if self._foreseen else {}
        if self._foreseen:
            self._forecasts |= {row: (position, sent) for row, sent in news.items()}
            rests = [
                sent[position - start :] for _, (start, sent) in sorted(self._forecasts.items())
            ]
            length = min(map(len, rests)) if len(rests) == len(values) else 0
            expected = (
                np.array([rest[: length if news else 1] for rest in rests]) if length else values
            )
            # What has come as the value itself counts for more than its forecast.
            values = np.hstack(
                [np.where(np.isnan(values), expected[:, :1], values), expected[:, 1:]]
            )
            if self.treatment.gaps == "error" and np.isnan(values[:, 0]).any():
                row = int(np.isnan(values[:, 0]).argmax())
                self.inbox.refuse(row, "has run past its forecast. Send a new one, or a value.")
        self.check_bounds(values, self.timing.factor)
        self._stream.put(position, values, keep_later=not news)

    def _prepare(self, position: int) -> None:
        """Work out the parts that this interval's steps may ask for."""
        stream, factor = self._stream, self.timing.factor
        if position < self._oldest:
            self._fine = None
            return
        if position >= stream.known_until:
            self.inbox.refuse(
                0,
                "needs its guide for the whole interval that starts now. Set delay=1, or send "
                "the guide as a list that reaches that far.",
            )
        count = (factor - 2 + (self.treatment.horizon or 1) * self._parts) // factor + 1
        if self.treatment.kind in SAMPLED:  # the last sample known leads nowhere yet
            count = max(min(count, stream.known_until - position - 1), 1)
        if self._half_early and self._second_half is None:
            self._second_half = self._before(position)[:, factor // 2 :]
        fine = self._parts_of(position, count + self._half_early)
        if self._second_half is not None:
            fine, self._second_half = (
                np.hstack([self._second_half, fine]),
                fine[:, factor // 2 : factor],
            )
        self._fine = fine

    def _parts_of(self, position: int, count: int) -> Array:
        fine = self._stream.get(position, count)
        # At a meter's reset, and before a store's first charge, the nearest known value holds.
        if self.treatment.kind in ("cumulative", "stored-end") and self.treatment.gaps == "error":
            known = fine[..., :1] if self.treatment.kind == "cumulative" else fine[..., -1:]
            fine = np.where(np.isnan(fine), known, fine)
        return fine.reshape(len(self.eids), -1)

    def _before(self, position: int) -> Array:
        """The parts of the interval before `position`: from the history, or as in a warm-up."""
        if position > self._oldest:
            return self._parts_of(position - 1, 1)
        return np.repeat(np.array(self.warm_up(), float)[:, None], self.timing.factor, axis=1)

    def _send(self) -> None:
        self._since_sent = 0 if self.fresh else self._since_sent + 1
        if self._fine is None:
            self.sent = self.warm_up()
        elif self._parts == 1:
            self.sent = self.plain(self._fine[:, self._at])
        elif self.treatment.kind not in ADDITIVE:
            if self.fresh:
                self.sent = self.plain(self._merge(self._fine[:, self._at :][:, : self._parts]))
        else:
            if self.fresh:
                self.sent = self.plain(self._straddle(self._fine[:, self._at :][:, : self._parts]))
            self._owed = np.nan_to_num(self._owed + self._fine[:, self._at])

    def _straddle(self, known: Array) -> Array:
        """An uneven step may reach into an interval that has not come yet.

        Its parts there are guessed, and the next step makes good the difference in energy.
        """
        parts = np.pad(known, [(0, 0), (0, self._parts - known.shape[1])], mode="edge")
        share = 1 if self.treatment.kind == "sum" else 1 / self._parts
        low, high = sign_limits(parts.min(1), parts.max(1))
        value = self._merge(parts) + self._owed * share
        value = value.clip(low, high).clip(*(self.rules.bounds.T * share * self._parts))
        self._owed = self._owed - value / share
        return value

    def _merge(self, parts: Array) -> Array:
        if self.treatment.kind not in ADDITIVE:
            return parts[..., -1 if self.treatment.kind == "stored-end" else 0]
        return parts.sum(-1) if self.treatment.kind == "sum" else parts.mean(-1)
