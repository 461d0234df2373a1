"""One progress bar for all long work. It draws on standard error, and only on a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int, show: bool = True) -> Iterable[Item]:
    if not (show and sys.stderr.isatty()):
        return items
    from rich import console, progress

    return progress.track(
        items, description, total, console=console.Console(stderr=True), transient=True
    )
