"""Every method and feature of the library, at every size, beside what people use instead."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from finestep.resamplers import GAP_METHODS, METHODS, downsample, draws, fill_gaps, upsample

from .. import peers
from ..setting import Setting
from .inputs import (
    DAY,
    DECADE,
    HUNDRED,
    TENTHS,
    THOUSAND,
    WEEK_H,
    YEAR_H,
    learns,
    made_up_loads,
    quarters,
    ready,
    shapes,
    with_gaps,
)
from .timing import TENTH, Cost, Row, allocated_mb, compared, least_seconds

Frame = pd.DataFrame
_LARGE = (DECADE, HUNDRED, THOUSAND)
_LATITUDES = (48 + 1e-4 * n for n in count())  # a new place each time, whose sun nobody has kept


@dataclass(frozen=True)
class Way:
    """One way of doing a job."""

    run: Callable[[Any], object]
    prepare: Callable[[Frame], Any] = Frame.copy  # from the hours to what `run` takes; not timed
    without: tuple[str, ...] = ()  # the sizes that are left out


@dataclass(frozen=True)
class Case:
    way: Way
    peers: tuple[str, ...]
    many_hours: int = WEEK_H  # the span of each of many series
    traced: bool = True  # whether the memory of many series is measured, which takes long


def _scipy(hours: Frame, noise: float = 0) -> Frame:
    """The cubic spline through the cumulative energy, for all columns at once."""
    energy = np.pad(hours.to_numpy().cumsum(0), [(1, 0), (0, 0)])
    spline = CubicSpline(np.arange(len(energy)), energy)
    fine = np.diff(spline(np.arange(4 * len(hours) + 1) / 4), axis=0) * 4
    if noise:
        draw = np.random.default_rng(0).normal(0, noise, (len(hours), 4, hours.shape[1]))
        fine += (draw - draw.mean(1, keepdims=True)).reshape(fine.shape)
    return Frame(
        fine, pd.date_range(hours.index[0], periods=len(fine), freq="15min"), hours.columns
    )


def _with_guide(hours: Frame) -> tuple[Frame, Frame]:
    return hours, quarters(hours.iloc[:, :1] ** 1.2)


def _chow_lin(hours: Frame, guide: Frame | None = None) -> object:
    indicator = None if guide is None else guide.to_numpy().reshape(-1, 4)
    return peers.disaggregate(hours.to_numpy()[:, 0], 4, "chow-lin", indicator)


def _up(method: Any = "auto", to: str = "15min", **options: Any) -> Way:
    return Way(partial(upsample, to=to, method=method, **options))


PEERS = {
    "pandas ffill": Way(lambda hours: hours.resample("15min").ffill()),
    "pandas linear": Way(lambda hours: hours.resample("15min").interpolate()),
    "pandas cubic": Way(lambda hours: hours.resample("15min").interpolate("cubic")),
    "pandas mean": Way(lambda fine: fine.resample("1h").mean(), quarters),
    "pandas interpolate": Way(Frame.interpolate, with_gaps),
    "pandas shift": Way(lambda gappy: gappy.fillna(gappy.shift(24)), with_gaps),
    "SciPy": Way(_scipy),
    "SciPy plus noise": Way(partial(_scipy, noise=0.1)),
    "tempdisagg": Way(_chow_lin, without=_LARGE),
    "tempdisagg, guided": Way(lambda both: _chow_lin(*both), _with_guide, _LARGE),
}
# A method that is not named here is held against those of a statistical method.
_STATISTICAL = ("tempdisagg", "SciPy")
_PEERS_OF = {
    "hold": ("pandas ffill",),
    "linear": ("pandas linear",),
    "spline": ("pandas cubic", "SciPy"),
    "realistic": ("SciPy plus noise",),
}


def cases() -> Iterator[tuple[str, Case]]:
    for name in METHODS:
        hours = {"csdi": 24}.get(name, WEEK_H if learns(name) else YEAR_H)
        yield name, Case(_up(ready(name)), _PEERS_OF.get(name, _STATISTICAL), hours, hours > 24)
    guided = Way(lambda both: upsample(both[0], "15min", guides=both[1]), _with_guide)
    by_sky = Way(lambda hours: upsample(hours, "15min", location=(next(_LATITUDES), 9)))
    yield from {
        "spline, instant": Case(_up("spline", kind="instant"), ("pandas cubic",)),
        "spline, bounds": Case(_up("spline", bounds=(0, 20)), ("SciPy",)),
        "spline, to 25 min": Case(_up("spline", "25min"), ("SciPy",)),
        "auto, lookahead=0": Case(_up(lookahead=0), ("tempdisagg",)),
        "auto, guides": Case(guided, ("tempdisagg, guided",)),
        "auto, location": Case(by_sky, ("tempdisagg, guided",)),
        "5 draws": Case(Way(partial(draws, to="15min", n=5)), ("SciPy plus noise",)),
        "downsample": Case(Way(partial(downsample, to="1h"), quarters), ("pandas mean",), YEAR_H),
    }.items()
    for name in GAP_METHODS:
        copies = name == "previous_day"  # which one day does not have
        way = Way(partial(fill_gaps, method=ready(name, fills=True)), with_gaps, (DAY,) * copies)
        peer = "pandas shift" if copies else "pandas interpolate"
        yield f"fill_gaps, {name}", Case(way, (peer,), 72, name in ("linear", "previous_day"))


def rows(setting: Setting) -> Iterator[Row]:
    table = dict(cases())
    # All that share an input run in turn, so that a peer runs once for all of its cases.
    turns: dict[tuple[str, int, int], dict[str, Way]] = {}
    for name, case in table.items():
        for size, shape in shapes(setting, case.many_hours).items():
            ways = turns.setdefault((size, *shape), {})
            own = {name: case.way} | {peer: PEERS[peer] for peer in case.peers}
            ways |= {key: way for key, way in own.items() if size not in way.without}

    costs: dict[tuple[str, str], Cost] = {}
    for (size, hours, series), ways in turns.items():
        data = made_up_loads(hours, series)
        prepared = cache(lambda prepare, data=data: prepare(data))
        jobs = {name: partial(way.run, prepared(way.prepare)) for name, way in ways.items()}
        if size == DAY:  # loads what each needs
            least_seconds(*jobs.values(), repeats=1)
        seconds = least_seconds(*jobs.values(), repeats=setting.pick(1, 30, 60), enough_s=0.6)
        for (name, job), least in zip(jobs.items(), seconds, strict=True):
            many = size in (HUNDRED, THOUSAND)
            skip = name.startswith("tempdisagg") or (
                many and name in table and not table[name].traced
            )
            costs[name, size] = Cost(least, np.nan if skip else allocated_mb(job))
        for name in [name for name in table if name in ways]:
            own_cost, shape_of = costs[name, size], {"hours": hours, "series": series}
            for peer in table[name].peers:
                other = costs[peer, size] if peer in ways else Cost(np.nan)
                yield compared(name, size, own_cost, peer, other) | shape_of
            if size in TENTHS:
                yield compared(name, size, own_cost, TENTH, costs[name, TENTHS[size]]) | shape_of
