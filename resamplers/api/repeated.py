"""`realistic` for data that is drawn many times."""

from collections.abc import Hashable
from hashlib import blake2b

from ..core.task import Task
from ..upsamplers.shipped.model import BestGuess, Realistic

_MOST_INTERVALS = 600_000  # of all series together; about 300 MB


class RepeatedRealistic(Realistic):
    """The same draws as `realistic`, in half the time from the second on.

    It keeps the best guess that all draws of a series start from, as far as its memory reaches.
    Give one instance as the `method` of calls to `upsample` that differ only in their `seed`.
    """

    name = "realistic"

    def __init__(self) -> None:
        super().__init__()
        self._guesses: dict[Hashable, BestGuess] = {}
        self._intervals = 0

    def best_guess(self, task: Task) -> BestGuess:
        digest = blake2b(task.values.tobytes())
        if task.guides is not None:
            digest.update(task.guides.tobytes())
        # Equal columns of another kind or label are another job.
        key = digest.digest(), task.wanted, task.first, task.lookahead, task.instant, task.circular
        if key in self._guesses:
            return self._guesses[key]
        guess = super().best_guess(task)
        if self._intervals + task.present.size <= _MOST_INTERVALS:
            self._guesses[key] = guess
            self._intervals += task.present.size
        return guess
