"""The `finestep` command as a whole process, beside the pandas script that it replaces."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from finestep.adapters.output.series import write_series
from finestep.resamplers import METHODS, Model

from ..setting import Setting
from .inputs import (
    TENTHS,
    WEEK_H,
    YEAR,
    YEAR_H,
    made_up_loads,
    quarters,
    ready,
    shapes,
    with_change_of_step,
    with_gaps,
)
from .timing import TENTH, Cost, Row, compared, least_costs

COMMAND = [sys.executable, "-m", "finestep.adapters.cli"]
SCRIPT = """import sys, pandas as pd
data = pd.read_csv(sys.argv[1], index_col=0, parse_dates=True)
data.%s.to_csv(sys.argv[2])"""
PEER = "pandas script"
_UP = "resample('15min').interpolate()"


@dataclass(frozen=True)
class CommandCase:
    words: list[str]  # the command and its options
    pandas: str | None  # what the script does with the file's data
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame.copy
    every_size: bool = False  # else a year


def cases(folder: Path) -> Iterator[tuple[str, CommandCase]]:
    for name in METHODS:
        if isinstance(method := ready(name), Model):
            method.save(method := str(folder / f"{name}.safetensors"))
        words = ["upsample", "--to", "15min", "--method", method]
        yield f"upsample, {name}", CommandCase(words, _UP, every_size=name in ("spline", "auto"))
    yield from {
        "downsample": CommandCase(
            ["downsample", "--to", "1h"], "resample('1h').mean()", quarters, True
        ),
        "fill, linear": CommandCase(
            ["fill", "--method", "linear"], "interpolate()", with_gaps, True
        ),
        "fill, auto": CommandCase(["fill"], "interpolate()", with_gaps, True),
        "resample": CommandCase(
            ["resample", "--to", "15min"],
            "resample('15min').mean().ffill()",
            with_change_of_step,
            True,
        ),
        "score": CommandCase(["score", "--from", "1h"], None, quarters),
    }.items()


def rows(setting: Setting) -> Iterator[Row]:
    sizes = shapes(setting, 4 * WEEK_H)
    width, hours = setting.pick((20, WEEK_H), *[(200, 10 * YEAR_H)] * 2)
    wide, long, longer = "a year of 200 columns", "ten years of 4 columns", "100 years of 4 columns"
    large = {wide: (sizes[YEAR][0], width), long: (hours, 4), longer: (10 * hours, 4)}
    tenths = TENTHS | {longer: long}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        out = str(folder / "out.csv")

        @cache
        def file(prepare: Callable[[pd.DataFrame], pd.DataFrame], size: str) -> str:
            path = folder / f"{prepare.__name__} {size}.csv"
            # Without a zone, as the script could not read changing offsets.
            data = prepare(made_up_loads(*(sizes | large)[size])).tz_convert(None)
            write_series(data.round(3).shift(freq="1h"), path)
            return str(path)

        # For each row, finestep's command and the script's.
        pairs: dict[tuple[str, str], tuple[tuple[str, ...], ...]] = {
            ("--help", ""): ((*COMMAND, "--help"), (sys.executable, "-c", "import pandas"))
        }
        for name, case in cases(folder):
            more = list(large) if name == "upsample, spline" else []
            # Starting processes is most of a quick run's time.
            every_size = case.every_size and (bool(more) or setting.size != "quick")
            for size in [*sizes, *more] if every_size else [YEAR]:
                path = file(case.prepare, size)
                script: tuple[str, ...] = (sys.executable, "-c", SCRIPT % case.pandas, path, out)
                timed = case.pandas and size not in (long, longer)
                pairs[name, size] = (*COMMAND, *case.words, path, "-o", out), script * bool(timed)
        commands = {command: command for pair in pairs.values() for command in pair if command}
        costs = least_costs(commands, setting.pick(1, 3, 7), setting.pick(0.1, 1, 20))

    for (name, size), (own, script) in pairs.items():
        shape = dict(zip(("hours", "series"), (sizes | large).get(size, ()), strict=False))
        yield compared(name, size, costs[own], PEER, costs.get(script, Cost(np.nan))) | shape
        if size in tenths:
            yield (
                compared(name, size, costs[own], TENTH, costs[pairs[name, tenths[size]][0]]) | shape
            )
