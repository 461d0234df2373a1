"""How every command ends on bad input: one message, no traceback, exit status 2."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def plain_errors() -> Iterator[None]:
    from finestep.resamplers import InputError  # not before --help has had its turn

    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
