"""Telling when a source steps, which a value that mosaik repeats from its cache does not show."""


class SourceSteps:
    """mosaik's `max_advance` ends before the next step of the source, or one of our own."""

    def __init__(self) -> None:
        self._own = {0}
        self._expected, self._certain = 0, False

    def source_stepped(self, time: int, max_advance: int) -> bool | None:
        """Whether the source has stepped at `time`, or None where that cannot be told."""
        if time not in self._own or (time == self._expected and self._certain):
            stepped: bool | None = True
        else:
            stepped = False if time < self._expected else None
        self._own.discard(time)
        self._expected = max_advance + 1
        self._certain = self._expected not in self._own
        return stepped

    def schedule(self, time: int) -> None:
        self._own.add(time)
