"""One progress report for all long work, on standard error: a bar, or lines for a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

_LOG_EVERY_S = 60.0

MANY_COLUMNS = 20  # from here on, work that goes column by column can take seconds


def track[Item](
    items: Iterable[Item], description: str, total: int, show: bool = True, logged: bool = False
) -> Iterable[Item]:
    """A bar on a terminal. Elsewhere there is nothing, unless the work is `logged`."""
    if not (show and sys.stderr.isatty()):
        return _logging(items, description, total) if show and logged else items
    from rich import console, progress

    return progress.track(
        items, description, total, console=console.Console(stderr=True), transient=True
    )


def _logging[Item](items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """A line after each tenth of the items, and after any other that ends a silent minute."""
    started = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if 10 * done // total > 10 * (done - 1) // total or now - last_line > _LOG_EVERY_S:
            passed, last_line = timedelta(seconds=round(now - started)), now
            print(f"{description}: {done} of {total} after {passed}", file=sys.stderr, flush=True)
