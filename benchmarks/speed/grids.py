"""The grid study, in the library and as a command, against a `runpp` for each of its steps."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandapower
import pandapower.networks
import pandas as pd

from finestep.adapters import study_grid

from ..setting import Setting
from .command import COMMAND
from .inputs import DAY, DECADE, YEAR, made_up_loads, shapes
from .timing import TENTH, Cost, Row, compared, least_costs, least_seconds

CASE, PEER = "grid study, 13 loads, 5 draws", "runpp for each step"
_DRAWS = 5


def library_rows(setting: Setting) -> Iterator[Row]:
    net, sizes = _net(), _hours(setting)
    run = partial(study_grid, net, unit="kW", draws=_DRAWS, workers=1)
    jobs = [partial(run, profiles=_profiles_kw(net, hours)) for hours in sizes.values()]
    with warnings.catch_warnings(action="ignore"):  # a day is too short for a real study
        jobs[0]()  # loads what it needs
        seconds = least_seconds(*jobs, repeats=setting.pick(1, 3, 5), enough_s=2)
    yield from _compared(net, sizes, dict(zip(sizes, map(Cost, seconds), strict=True)))


def command_rows(setting: Setting) -> Iterator[Row]:
    net, sizes = _net(), _hours(setting)
    with tempfile.TemporaryDirectory() as folder:
        pandapower.to_json(net, net_file := str(Path(folder, "net.json")))
        words = [*COMMAND, "grid", net_file, "--unit", "kW", "--draws", str(_DRAWS), "-o", folder]
        commands = {}
        for size, hours in sizes.items():
            _profiles_kw(net, hours).to_csv(profiles_file := Path(folder, f"{hours}.csv"))
            commands[size] = [*words, "--workers", "1", "--profiles", str(profiles_file)]
        costs = least_costs(commands, setting.pick(1, 2, 5), enough_s=5)
    yield from _compared(net, sizes, costs)


def _net() -> Any:
    return pandapower.networks.create_kerber_landnetz_freileitung_1()


def _hours(setting: Setting) -> dict[str, int]:
    sizes = setting.pick([DAY], *[[DAY, YEAR, DECADE]] * 2)
    return {size: shapes(setting, 0)[size][0] for size in sizes}


def _profiles_kw(net: Any, hours: int) -> pd.DataFrame:
    names = [f"load {index}" for index in net.load.index]
    return made_up_loads(hours, len(names)).set_axis(names, axis=1).tz_convert(None)


def _compared(net: Any, sizes: dict[str, int], costs: dict[str, Cost]) -> Iterator[Row]:
    """The peer would take hours, so its time is that of its quickest flow times their number."""
    (flow_s,) = least_seconds(partial(pandapower.runpp, net, numba=False), repeats=10)
    for size, hours in sizes.items():
        others = {PEER: Cost(flow_s * hours * (1 + 4 * _DRAWS))}
        others |= {TENTH: costs[YEAR]} if size == DECADE else {}
        for against, other in others.items():
            yield compared(CASE, size, costs[size], against, other) | {"hours": hours}
