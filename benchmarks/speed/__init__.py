"""The `speed` table: each interface beside its peers, in one run. `docs/speed.md` explains it."""

from importlib import import_module

import pandas as pd

from finestep.resamplers.core import track

from ..setting import Setting

# Named, not imported, so that a world that is timed in its own process loads no controller.
PARTS = {"library": "library", "mosaik": "worlds", "command line": "command", "scenario": "loop"}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    rows = [
        {"interface": interface, **row}
        for interface, part in track(PARTS.items(), "Timing", len(PARTS))
        for row in import_module(f".{part}", __name__).rows(setting)
    ]
    return {"speed": pd.DataFrame(rows)}
