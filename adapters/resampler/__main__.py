"""The Resampler in a process of its own: `python -m finestep.adapters.resampler HOST:PORT`."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Generator
from typing import Any

import mosaik_api_v3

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
        yield self._tell_world(message)
        os._exit(1)  # mosaik's API would catch or wait out anything gentler

    async def _tell_world(self, message: str) -> None:
        """mosaik has no request for this, but it logs the name of one that it does not know."""
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self.mosaik._channel.send([message, [], {}]), 1)  # type: ignore[attr-defined]


if __name__ == "__main__":
    sys.exit(mosaik_api_v3.start_simulation(RemoteResampler(), "finestep's Resampler"))
