"""The `speed` table: each interface beside its peer, in one run."""

import pandas as pd

from finestep.resamplers.progress import track

from ..setting import Setting
from . import command, library, loop, worlds

PARTS = {"scenario": loop, "library": library, "mosaik": worlds, "command line": command}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    rows = [
        {"interface": interface, **row}
        for interface, part in track(PARTS.items(), "Timing", len(PARTS))
        for row in part.rows(setting)
    ]
    return {"speed": pd.DataFrame(rows)}
