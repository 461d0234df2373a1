"""The clear sky at a place: a guide that is known ahead, for irradiance and PV."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import UTC
from functools import lru_cache
from typing import Any

import numpy as np

from ..core.contract import Rules, enforce
from ..core.errors import InputError
from ..core.model import Model
from ..core.projection import row_means
from ..core.task import Array, Task
from ..timeseries.clock import to_index

Location = Sequence[float]
_CHUNK = 256  # intervals whose sun is worked out at once, and kept for the next call
_SET_DEG = 90.8  # the sun's upper edge, and its way between two samples
_LEAST_SAMPLES = 12  # an hour, so that a part in which the sun rises is seen to be lit


class WithClearSky(Model):
    """`model`, guided by the clear sky, and with nothing while the sun is down."""

    takes_guides = True

    def __init__(self, model: Model | type[Model], location: Location) -> None:
        try:
            latitude, longitude = map(float, location)
        except (TypeError, ValueError):
            latitude = longitude = np.nan
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise InputError(
                f"{location!r} is not a location. Give (latitude, longitude) in degrees, "
                "north and east positive."
            )
        if isinstance(model, type) or not model.takes_guides:
            raise InputError(f"{model.name!r} cannot use a location. Leave it out, or use 'auto'.")
        self.name = model.name
        self.model, self.place = model, (latitude, longitude)
        self._latest: tuple[Any, Array] = (None, np.empty(0))  # every block asks for the same

    def history(self, step_s: float) -> int:
        return self.model.history(step_s)

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        if step_s > 86_400:
            raise InputError("A location helps at steps of up to a day. Leave it out.")
        self.model.check(step_s, factor, instant)

    def __call__(self, task: Task) -> Array:
        clear, _, up = self.sun(task)
        guides = clear[None, None] if task.guides is None else task.guides
        fine = self.model(replace(task, guides=guides))
        lit = up[task.wanted.start : task.wanted.stop] > 0
        if task.instant:
            return fine * lit
        # Only an interval with both sun and dark has anything to move. One with no sun keeps what
        # it has, such as a sensor's offset: energy comes first.
        edge = lit.any(1) & ~lit.all(1)
        means = task.present[:, edge, None]
        shares = (fine[:, edge] * np.sign(means)).clip(0) + 1e-9 * np.abs(means) + 1e-300
        shares *= lit[edge]
        fine[:, edge] = shares / row_means(shares)[..., None] * means
        return fine

    def with_consistent_components(
        self, fine: Array, names: Sequence[Hashable], task: Task, rules: Rules
    ) -> Array:
        """`fine`, with global, diffuse and direct irradiance made to fit each other."""
        if rules.kind == "cumulative":
            return fine
        changed = _close_components(fine, names, self.sun(task)[1], task.instant)
        return enforce(fine, task, rules) if changed else fine

    def sun(self, task: Task) -> Array:
        """(3, intervals, factor): clear-sky irradiance, cos(zenith), and the share of sun."""
        first, length = task.first, task.values.shape[1]
        numbers = range(first // _CHUNK, (first + length - 1) // _CHUNK + 1)
        clock = task.step_s, task.offset_s, task.factor, task.instant
        asked, sun = self._latest
        if asked != (numbers, clock):
            sun = np.concatenate([_sun(self.place, n, *clock) for n in numbers], axis=1)
            self._latest = (numbers, clock), sun
        return sun[:, first % _CHUNK :][:, :length]


def _close_components(fine: Array, names: Sequence[Hashable], height: Array, instant: bool) -> bool:
    """Make global = diffuse + direct × cos(zenith) in every step, if the three are there.

    Each keeps its energy, so an interval whose input does not quite close keeps that error.
    """
    found = [
        [row for row, name in enumerate(names) if re.search(pattern, str(name), re.IGNORECASE)]
        for pattern in (r"(?<![a-z])ghi", r"(?<![a-z])dhi", r"(?<![a-z])dni")
    ]
    if any(len(rows) != 1 for rows in found):
        return False
    ghi, dhi, dni = (fine[rows[0]] for rows in found)
    beam = dni * height
    if instant:
        whole = np.isfinite(ghi + dhi + beam)
        whole[:, 0] = False  # the samples themselves stay
        ghi[whole] = (dhi + beam)[whole]
        return True
    means = row_means(ghi), row_means(dhi), row_means(beam)
    rows = (means[0] > 0) & (means[1] + means[2] > 0)
    total = (dhi + beam)[rows]
    ghi[rows] = total * (means[0][rows] / row_means(total))[:, None]
    return True


@lru_cache(maxsize=256)
def _sun(
    place: tuple[float, float],
    chunk: int,
    step_s: float,
    offset_s: float,
    factor: int,
    instant: bool,
) -> Array:
    from pvlib import clearsky, solarposition

    per_part = 1 if instant else int(np.ceil(step_s / factor / 3600 * _LEAST_SAMPLES))
    count = _CHUNK * factor * per_part
    at = (np.arange(count) + (0 if instant else 0.5)) / count
    seconds = (chunk + at) * _CHUNK * step_s + offset_s
    times = to_index((seconds * 1e9).astype(np.int64), UTC)
    zenith = solarposition.ephemeris(times, *place)["apparent_zenith"]
    rows = [clearsky.haurwitz(zenith)["ghi"], np.cos(np.radians(zenith)).clip(0), zenith < _SET_DEG]
    return np.array(rows, float).reshape(3, _CHUNK, factor, per_part).mean(-1)
