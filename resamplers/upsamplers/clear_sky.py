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
from ..core.noise import Noise
from ..core.projection import row_means
from ..core.task import Array, Task
from ..timeseries.clock import to_index
from .shipped.daily_guides import follow_guide

Location = Sequence[float]
_CHUNK = 256  # intervals whose sun is worked out at once, and kept for the next call
_CHUNK_S = 32 * 86_400  # and their span at the most
_SET_DEG = 90.8  # the sun's upper edge, and its way between two samples
_LONGEST_GUIDED_S = 3 * 3600  # the coarsest step at which the clear sky is only a guide
_DIM_W_M2 = 5  # under so dark a sky, the ratio to it says nothing
_LEAST_SAMPLES = 12  # an hour, so that a part in which the sun rises is seen to be lit


class WithClearSky(Model):
    """`model`, guided by the clear sky, and with nothing while the sun is down."""

    takes_guides = True

    def __init__(self, model: Model | type[Model], location: Location) -> None:
        try:
            latitude, longitude = map(float, location)
        except TypeError, ValueError:
            latitude = longitude = np.nan
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise InputError(
                f"{location!r} is not a location. Give (latitude, longitude) in degrees, "
                "north and east positive."
            )
        if isinstance(model, type) or not model.takes_guides:
            raise InputError(f"{model.name!r} cannot use a location. Leave it out, or use 'auto'.")
        self.name, self.draws = model.name, model.draws
        self.model, self.place = model, (latitude, longitude)
        self._latest: tuple[Any, Array] = (None, np.empty(0))  # every block asks for the same

    def history(self, step_s: float) -> int:
        return self.model.history(step_s)

    def check(self, step_s: float, factor: int, instant: bool) -> None:
        self.model.check(step_s, factor, instant)

    def common_noise(self, task: Task) -> Noise:
        return self.model.common_noise(task)

    def __call__(self, task: Task) -> Array:
        clear, _, up = self.sun(task)
        if task.step_s > _LONGEST_GUIDED_S and not task.instant:
            return self._by_clear_sky_index(task, clear)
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
        fine[:, edge] = _in_proportion(means[..., 0], shares * lit[edge])
        return fine

    def _by_clear_sky_index(self, task: Task, clear: Array) -> Array:
        """So long an interval is mostly the sun's own shape. The model adds only the clouds."""
        mean_clear = row_means(clear)
        with np.errstate(divide="ignore", invalid="ignore"):
            index = np.where(mean_clear > _DIM_W_M2, task.values / mean_clear, np.nan)
        of_clouds = replace(task, values=index, guides=None, memo=task.memo.setdefault("index", {}))
        clouds = np.abs(np.nan_to_num(self.model(of_clouds), nan=1))
        wanted = slice(task.wanted.start, task.wanted.stop)
        shares = clouds * clear[wanted]
        shares[row_means(shares) == 0] = 1  # with no sun at all, an interval keeps what it has
        fine = _in_proportion(task.present, shares)
        if task.guides is None:
            return fine
        # A measured guide knows the clouds too, as far as it can be trusted.
        guided, trust = follow_guide(task, fine)
        return fine + trust * (guided - fine)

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
        if task.edges_s is not None:
            asked: Any = task.edges_s.tobytes(), task.factor, task.instant
            if self._latest[0] != asked:
                self._latest = asked, _sun(self.place, task.edges_s, task.factor, task.instant)
            return self._latest[1]
        first, length = task.first, task.values.shape[1]
        chunk = int(np.clip(_CHUNK_S // task.step_s, 1, _CHUNK))
        numbers = range(first // chunk, (first + length - 1) // chunk + 1)
        clock = chunk, task.step_s, task.offset_s, task.factor, task.instant
        asked, sun = self._latest
        if asked != (numbers, clock):
            sun = np.concatenate([_sun_of_chunk(self.place, n, *clock) for n in numbers], axis=1)
            self._latest = (numbers, clock), sun
        return sun[:, first % chunk :][:, :length]


def _in_proportion(means: Array, shares: Array) -> Array:
    return shares / row_means(shares)[..., None] * means[..., None]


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
def _sun_of_chunk(
    place: tuple[float, float],
    number: int,
    length: int,
    step_s: float,
    offset_s: float,
    factor: int,
    instant: bool,
) -> Array:
    edges_s = (number * length + np.arange(length + 1)) * step_s + offset_s
    return _sun(place, edges_s, factor, instant)


def _sun(place: tuple[float, float], edges_s: Array, factor: int, instant: bool) -> Array:
    from pvlib import clearsky, solarposition

    lengths_s = np.diff(edges_s)
    per_part = 1 if instant else int(np.ceil(lengths_s[0] / factor / 3600 * _LEAST_SAMPLES))
    at = (np.arange(factor * per_part) + (0 if instant else 0.5)) / (factor * per_part)
    seconds = (edges_s[:-1, None] + lengths_s[:, None] * at).ravel()
    times = to_index((seconds * 1e9).astype(np.int64), UTC)
    zenith = solarposition.ephemeris(times, *place)["apparent_zenith"]
    rows = [clearsky.haurwitz(zenith)["ghi"], np.cos(np.radians(zenith)).clip(0), zenith < _SET_DEG]
    return np.array(rows, float).reshape(3, -1, factor, per_part).mean(-1)
