"""Refusing a destination whose steps would lose energy, or count it twice."""

from finestep.resamplers import InputError

from ..simulators.base import Inputs
from ..tap import Tap


class StepCheck:
    """Watches the steps at which a destination reads a `mean` or a `sum` that holds for `to_step`.

    A total must be read exactly once. A mean may be read more often, in steps that fill its own.
    """

    def __init__(self, destination: Tap, kind: str, to_step: int, title: str) -> None:
        self._destination, self._kind = destination, kind
        self._to_step, self._title = to_step, title
        self._read_at: int | None = None

    def __call__(self, time: int, inputs: Inputs) -> None:
        before, self._read_at = self._read_at, time
        if before is None or time - before in (0, self._to_step):
            return
        step, destination = time - before, self._destination
        if self._kind == "sum":
            loss = "count totals twice" if step < self._to_step else "miss totals"
        elif time != destination.due:  # something else woke it, so this is not its step
            return
        elif step > self._to_step or (destination.time_based and self._to_step % step):
            loss = "take samples for means"
        else:
            return
        raise InputError(
            f"At time {time}, {destination.sid} steps after {step}, but {self._title} comes with "
            f"to_step={self._to_step}, so it would {loss}. Set to_step to the destination's real "
            "step."
        )


class EntityStepCheck:
    """The same where users have wired Series entities themselves, which only the inputs show."""

    def __init__(self, destination: Tap, kinds: dict[str, str], to_step: int) -> None:
        """`kinds` has those of the entities to check, by their full id."""
        self._destination, self._kinds, self._to_step = destination, kinds, to_step
        self._checks: dict[tuple[str, str, str], StepCheck] | None = None

    def __call__(self, time: int, inputs: Inputs) -> None:
        if self._checks is None:
            self._checks = self._one_of_each_kind(inputs)
        for (eid, attr, source), check in self._checks.items():
            if source in inputs.get(eid, {}).get(attr, ()):
                check(time, inputs)

    def _one_of_each_kind(self, inputs: Inputs) -> dict[tuple[str, str, str], StepCheck]:
        ports = {
            self._kinds[source]: (eid, attr, source)
            for eid, attrs in inputs.items()
            for attr, port in attrs.items()
            for source, value in port.items()
            if source in self._kinds and not isinstance(value, list)  # a forecast
        }
        return {
            port: StepCheck(self._destination, kind, self._to_step, port[2])
            for kind, port in ports.items()
        }
