"""The Resampler in a process of its own: `python -m finestep.adapters.resampler HOST:PORT`."""

import os
import sys
from collections.abc import Generator
from typing import Any

import mosaik_api_v3

from ..mosaik_internals import log_in_world
from ..simulators.base import Inputs
from .simulator import Resampler


class RemoteResampler(Resampler):
    """mosaik only logs an exception of a remote step and exits 0. A lost connection stops it."""

    def step(self, time: int, inputs: Inputs, max_advance: int) -> Generator[Any, Any, int]:  # type: ignore[override]
        try:
            return super().step(time, inputs, max_advance)
        except Exception as error:
            message = f"Error: {error}"
        print(message, file=sys.stderr, flush=True)
        yield log_in_world(self, message)
        os._exit(1)  # mosaik's API would catch or wait out anything gentler


if __name__ == "__main__":
    sys.exit(mosaik_api_v3.start_simulation(RemoteResampler(), "finestep's Resampler"))
