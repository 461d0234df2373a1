"""How every command ends on bad input: one message, no traceback, exit status 2."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with one message if the block meets bad input, or runs out of memory."""
    from finestep.resamplers import InputError  # not before --help has had its turn

    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except MemoryError:
        print("Error: Out of memory. Work on a shorter span or fewer columns.", file=sys.stderr)
        raise SystemExit(2) from None


def exit_on_sigterm() -> None:
    """Let SIGTERM remove half-written files before it ends the process."""

    def end(number: int, frame: object) -> None:
        # An exception would not do: openpyxl's bare `except` clauses swallow it.
        if atomic := sys.modules.get("finestep.resamplers.core.atomic"):
            atomic.remove_unfinished()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    signal.signal(signal.SIGTERM, end)
