"""The `speed` table: each interface beside its peers, in one run. `docs/speed.md` explains it."""

from pkgutil import resolve_name

import pandas as pd

from finestep.resamplers.core import track

from ..setting import Setting

# Named, not imported, so that a world that is timed in its own process loads no controller.
PARTS = {
    "library:rows": "library",
    "grids:library_rows": "library",
    "worlds:rows": "mosaik",
    "command:rows": "command line",
    "grids:command_rows": "command line",
    "audits:rows": "command line",
    "loop:rows": "scenario",
}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    rows = [
        {"interface": interface, **row}
        for part, interface in track(PARTS.items(), "Timing", len(PARTS))
        for row in resolve_name(f"{__name__}.{part}")(setting)
    ]
    return {"speed": pd.DataFrame(rows)}
