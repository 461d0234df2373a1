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
    """Unwind on SIGTERM as on Ctrl-C, so that half-written files are removed."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
