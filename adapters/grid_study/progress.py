"""A line now and then during a long study. Unlike a bar, it also shows in a cluster's log."""

import sys
import time

_EVERY_S = 5


class Progress:
    """Counts power flows up to `total`. A short study prints nothing."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._start = self._last = time.monotonic()

    def advance(self, flows: int) -> None:
        self._done += flows
        now = time.monotonic()
        # The longer it has run, the less often it speaks.
        if now - self._last < max(_EVERY_S, (now - self._start) / 20) or self._done >= self._total:
            return
        self._last, left_s = now, (now - self._start) * (self._total / self._done - 1)
        left = f"{left_s:.0f} s" if left_s < 100 else f"{left_s / 60:,.0f} min"
        print(
            f"{self._done / self._total:.0%} of {self._total:,} power flows, about {left} left",
            file=sys.stderr,
            flush=True,
        )
