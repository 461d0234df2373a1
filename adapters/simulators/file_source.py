"""A mosaik source that gives the series of a user's file by the clock."""

import inspect
from datetime import datetime
from typing import Any

import mosaik_api_v3
import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import check_choice, check_count
from finestep.resamplers.timeseries import nanoseconds

from ..files import Reading, read_series
from ..files.names import quote
from ..files.relabelling import shifted

FORECAST = " forecast"


class FileSource(mosaik_api_v3.Simulator):
    """Gives each interval's value from its start on. A gap or the file's end is an error.

    Each column is an attribute of the model `Data`. `init` lists the parameters of `world.start`.

    Examples:
        >>> import mosaik
        >>> from pathlib import Path
        >>> text = "time,Use [kWh]\\n2025-01-01 00:00,2\\n2025-01-01 01:00,6\\n"
        >>> _ = Path("meter.csv").write_text(text)
        >>> simulators = {
        ...     "File": {"python": "finestep.adapters:FileSource"},
        ...     "Store": {"python": "finestep.adapters.simulators.collector:Collector"},
        ... }
        >>> with mosaik.World(simulators, skip_greetings=True) as world:
        ...     meter = world.start("File", path="meter.csv").Data()
        ...     store = world.start("Store", step_size=3600)
        ...     world.connect(meter, store.Table(), "Use [kWh]")
        ...     world.run(until=7200, print_progress=False)
        ...     print(store.results())
        {'Use [kWh]': [2.0, 6.0]}
    """

    def __init__(self) -> None:
        super().__init__({"api_version": "3.0", "type": "time-based", "models": {}})
        self._entities = 0

    def init(
        self,
        sid: str,
        time_resolution: float = 1.0,
        path: str | None = None,
        start: str | None = None,
        fill: bool | str = False,
        max_gap: str | None = None,
        differences: bool = False,
        horizon: int = 0,
        **options: Any,
    ) -> Any:
        """`options` are those of `read_series`.

        Args:
            path: The file, in any form that `read_series` takes.
            start: The ISO date of time 0. Default: the start of the file's first interval.
            fill: True, or a method of `fill_gaps`, to fill gaps of up to `max_gap`.
            differences: Whether a meter gives its use in each interval, and not its readings.
            horizon: If not 0, "NAME forecast" gives a list of so many values, from this one on.
        """
        if path is None:
            raise InputError(f"{sid} needs its file. Give it as path=...")
        known = [
            name for name in inspect.signature(read_series).parameters if name != "any_spacing"
        ]
        for name in options:
            check_choice("parameter", name, known)
        check_count("horizon", horizon)
        options.setdefault("default_kind", "mean")  # it passes means and totals on alike
        reading = read_series(path, **options)
        reading = (reading.differences() if differences else reading).relabelled("start")
        if fill:
            reading = reading.filled(method="auto" if fill is True else fill, max_gap=max_gap)
        frame = reading.gapless()
        self._path, self._horizon, self._index = path, horizon, frame.index
        self._values = {name: frame[name].to_numpy() for name in frame}
        self._edges = _edges(reading, start, time_resolution)
        attrs = [*frame.columns, *(frame.columns + FORECAST if horizon else ())]
        self.meta["models"]["Data"] = {"public": True, "params": [], "attrs": attrs}
        return self.meta

    def create(self, num: int, model: str, **params: Any) -> Any:
        self._entities += num
        numbers = range(self._entities - num, self._entities)
        return [{"eid": f"{model}_{n}", "type": model} for n in numbers]

    def step(self, time: int, inputs: Any, max_advance: int) -> int:
        self._row = int(np.searchsorted(self._edges, time, side="right")) - 1
        if self._row == len(self._index):
            raise InputError(
                f"{self._path} ends with the row of {self._index[-1]}, and the world runs on. "
                f"Run it with until={self._edges[-1]} at most, or give a longer file."
            )
        return int(self._edges[self._row + 1])

    def get_data(self, outputs: dict[str, list[str]]) -> Any:
        return {eid: {attr: self._give(attr) for attr in attrs} for eid, attrs in outputs.items()}

    def _give(self, attr: str) -> float | list[float]:
        if attr not in self._values:
            later = self._values[attr.removesuffix(FORECAST)][self._row :][: self._horizon]
            return later[~np.maximum.accumulate(np.isnan(later))].tolist()
        if np.isnan(value := self._values[attr][self._row]):
            raise InputError(
                f"{self._path} has no value for {quote(attr)} at {self._index[self._row]}. "
                "Start the source with fill=True, or choose a span without gaps."
            )
        return float(value)


def _edges(reading: Reading, start: str | None, resolution_s: float) -> np.ndarray:
    """The mosaik time at which each row begins, and then that at which the last one ends."""
    index = reading.gapless().index
    edges = index[:1].append(shifted(index, reading.step, 1))
    try:
        zero = edges[0] if start is None else pd.Timestamp(datetime.fromisoformat(str(start)))
        zero = zero if zero.tz else zero.tz_localize(index.tz)
    except Exception as error:  # the zone libraries have no error type in common
        raise InputError(
            f'start={start!r} is no single time. Write it as in "2024-01-31T06:00+01:00".'
        ) from error
    if zero.tz and index.tz is None:
        raise InputError("`start` has a time zone, and the file states none. Give it as tz=...")
    if not edges[0] <= zero < edges[-1]:
        raise InputError(
            f"`start` is {zero}, and the file runs from {edges[0]} to {edges[-1]}. "
            "Choose a start between them."
        )
    ticks, rest = np.divmod(
        nanoseconds(edges) - zero.as_unit("ns").value, round(resolution_s * 1e9)
    )
    if rest.any():
        raise InputError(
            f"The file's rows, {reading.step} apart, fall between the world's ticks of "
            f"{resolution_s:g} s. Resample the file, or change `start` or time_resolution."
        )
    return ticks
