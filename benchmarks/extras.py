"""Saying which extra to install where a benchmark lacks a package."""

from collections.abc import Iterator
from contextlib import contextmanager

from finestep.resamplers import InputError

# The smallest of finestep's extras that brings each module.
EXTRAS = {
    "torch": "torch",
    "dask": "dask",
    "distributed": "dask",
    "psutil": "benchmarks",
    "sklearn": "benchmarks",
    "tempdisagg": "benchmarks",
    "midas": "worlds",
    "pypower": "worlds",
}


class MissingExtraError(InputError):
    """A benchmark needs a package that a plain install does not bring."""


@contextmanager
def naming_extras(what: str) -> Iterator[None]:
    """Turn the failed import of an optional package into advice. `what` starts the sentence."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in EXTRAS:
            raise
        raise MissingExtraError(
            f"{what} needs {module}, which is not installed. In finestep's folder, run "
            f'pip install ".[{EXTRAS[module]}]".'
        ) from None
