"""Every method and feature of the library, at every size, beside what people use instead."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from finestep.resamplers import (
    GAP_METHODS,
    METHODS,
    downsample,
    draws,
    fill_gaps,
    resample,
    score,
    upsample,
)

from .. import peers
from ..setting import Setting
from .inputs import (
    DAY,
    DECADE,
    HUNDRED,
    TENTHS,
    THOUSAND,
    WEEK_H,
    YEAR,
    YEAR_H,
    as_log,
    learns,
    made_up_loads,
    quarters,
    ready,
    shapes,
    with_change_of_step,
    with_gaps,
    with_known_quarters,
)
from .timing import TENTH, Cost, Row, allocated_mb, compared, least_seconds

Shape = tuple[int, int]  # hours and series
Costs = dict[tuple[str, str], Cost]  # by case or peer, and size
_MANY = (HUNDRED, THOUSAND)
_LARGE = (DECADE, *_MANY)
_TURNS = ((DAY,), (YEAR, DECADE), _MANY)  # a size runs in turn with its tenth
_LATITUDES = (48 + 1e-4 * n for n in count())  # a new place each time, whose sun nobody has kept


@dataclass(frozen=True)
class Way:
    """One way of doing a job."""

    run: Callable[[Any], object]
    # From the hours to what `run` takes. It is not timed.
    prepare: Callable[[pd.DataFrame], Any] = pd.DataFrame.copy
    without: tuple[str, ...] = ()  # the sizes that are left out
    untraced: tuple[str, ...] = ()  # those whose memory would take too long to measure


@dataclass(frozen=True)
class LibraryCase:
    way: Way
    peers: tuple[str, ...]
    many_hours: int = WEEK_H  # the span of each of many series


def _scipy(hours: pd.DataFrame, noise: float = 0) -> pd.DataFrame:
    """The cubic spline through the cumulative energy, for all columns at once."""
    energy = np.pad(hours.to_numpy().cumsum(0), [(1, 0), (0, 0)])
    spline = CubicSpline(np.arange(len(energy)), energy)
    fine = np.diff(spline(np.arange(4 * len(hours) + 1) / 4), axis=0) * 4
    if noise:
        draw = np.random.default_rng(0).normal(0, noise, (len(hours), 4, hours.shape[1]))
        fine += (draw - draw.mean(1, keepdims=True)).reshape(fine.shape)
    return pd.DataFrame(
        fine, pd.date_range(hours.index[0], periods=len(fine), freq="15min"), hours.columns
    )


def _with_guide(hours: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return hours, quarters(hours.iloc[:, :1] ** 1.2)


def _chow_lin(hours: pd.DataFrame, guide: pd.DataFrame | None = None) -> object:
    indicator = None if guide is None else guide.to_numpy().reshape(-1, 4)
    return peers.disaggregate(hours.to_numpy()[:, 0], 4, "chow-lin", indicator)


def _mean_and_ffill(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.resample("15min").mean().ffill()


def _ranked_by_pandas(fine: pd.DataFrame) -> object:
    """The error of three of pandas' ways from hourly means back to quarters."""
    steps = fine.resample("1h").mean().resample("15min")
    ways = steps.ffill(), steps.interpolate(), steps.interpolate("cubic")
    return [((way - fine) ** 2).mean() ** 0.5 for way in ways]


def _up(method: Any = "auto", to: str = "15min", **options: Any) -> Way:
    return Way(partial(upsample, to=to, method=method, **options))


PEERS = {
    "pandas ffill": Way(lambda hours: hours.resample("15min").ffill()),
    "pandas linear": Way(lambda hours: hours.resample("15min").interpolate()),
    "pandas cubic": Way(lambda hours: hours.resample("15min").interpolate("cubic")),
    "pandas mean": Way(lambda fine: fine.resample("1h").mean(), quarters),
    "pandas interpolate": Way(pd.DataFrame.interpolate, with_gaps),
    "pandas shift": Way(lambda gappy: gappy.fillna(gappy.shift(24)), with_gaps),
    "pandas mean and ffill": Way(_mean_and_ffill, with_change_of_step),
    "pandas mean and ffill, log": Way(_mean_and_ffill, as_log),
    "pandas linear, patched": Way(
        lambda both: both[1].combine_first(both[0].resample("15min").interpolate()),
        with_known_quarters,
    ),
    "pandas, three ways": Way(_ranked_by_pandas, quarters),
    "SciPy": Way(_scipy),
    "SciPy plus noise": Way(partial(_scipy, noise=0.1)),
    "tempdisagg": Way(_chow_lin, without=_LARGE, untraced=(YEAR,)),
    "tempdisagg, guided": Way(lambda both: _chow_lin(*both), _with_guide, _LARGE, (YEAR,)),
}
# A method that is not named here is held against those of a statistical method.
_STATISTICAL = ("tempdisagg", "SciPy")
_PEERS_OF = {
    "hold": ("pandas ffill",),
    "linear": ("pandas linear",),
    "spline": ("pandas cubic", "SciPy"),
    "realistic": ("SciPy plus noise",),
}
_MANY_HOURS = {"csdi": 24, "realistic": 4 * WEEK_H}


def cases() -> Iterator[tuple[str, LibraryCase]]:
    for name in METHODS:
        hours = _MANY_HOURS.get(name, WEEK_H if learns(name) else YEAR_H)
        yield name, LibraryCase(_up(ready(name)), _PEERS_OF.get(name, _STATISTICAL), hours)
    guided = Way(lambda both: upsample(both[0], "15min", guides=both[1]), _with_guide)
    by_sky = Way(lambda hours: upsample(hours, "15min", location=(next(_LATITUDES), 9)))
    observed = Way(lambda both: upsample(both[0], "15min", observed=both[1]), with_known_quarters)
    meter = replace(_up("spline", kind="cumulative"), prepare=pd.DataFrame.cumsum)
    to_quarters = partial(resample, to="15min")
    ranking = Way(partial(score, step="1h", methods=["hold", "linear", "spline"]), quarters)
    yield from {
        "spline, cumulative": LibraryCase(meter, ("pandas cubic",)),
        "stored": LibraryCase(_up(kind="stored"), ("pandas linear",)),
        "spline, instant": LibraryCase(_up("spline", kind="instant"), ("pandas cubic",)),
        "spline, bounds": LibraryCase(_up("spline", bounds=(0, 20)), ("SciPy",)),
        "spline, to 25 min": LibraryCase(_up("spline", "25min"), ("SciPy",)),
        "auto, lookahead=0": LibraryCase(_up(lookahead=0), ("tempdisagg",)),
        "auto, guides": LibraryCase(guided, ("tempdisagg, guided",)),
        "auto, location": LibraryCase(by_sky, ("tempdisagg, guided",)),
        "auto, observed": LibraryCase(observed, ("pandas linear, patched",)),
        "resample, change of step": LibraryCase(
            Way(to_quarters, with_change_of_step, untraced=_MANY), ("pandas mean and ffill",)
        ),
        "resample, irregular log": LibraryCase(
            Way(partial(to_quarters, step="irregular"), as_log, untraced=_MANY),
            ("pandas mean and ffill, log",),
        ),
        "score, three methods": LibraryCase(ranking, ("pandas, three ways",)),
        "5 draws": LibraryCase(Way(partial(draws, to="15min", n=5)), ("SciPy plus noise",)),
        "downsample": LibraryCase(
            Way(partial(downsample, to="1h"), quarters), ("pandas mean",), YEAR_H
        ),
    }.items()
    for name in GAP_METHODS:
        copies = name == "previous_day"  # which one day does not have
        fill = partial(fill_gaps, method=ready(name, fills=True))
        way = Way(fill, with_gaps, (DAY,) * copies)
        peer = "pandas shift" if copies else "pandas interpolate"
        yield f"fill_gaps, {name}", LibraryCase(way, (peer,), 72)


def rows(setting: Setting) -> Iterator[Row]:
    yield from _at_every_size(setting)
    yield _columns_against_one_series(setting)


def _columns_against_one_series(setting: Setting) -> Row:
    """What it costs that each short column has to be learnt from on its own."""
    weeks = made_up_loads(WEEK_H, setting.pick(4, 1000, 1000))
    columns = with_gaps(weeks)
    values = columns.to_numpy().ravel("F")
    series = pd.Series(values, pd.date_range(weeks.index[0], periods=len(values), freq="h"))
    jobs = (partial(fill_gaps, data) for data in (columns, series))
    own, other = map(Cost, least_seconds(*jobs, repeats=setting.pick(1, 3, 5), enough_s=10))
    return compared("fill_gaps, auto", "1,000 weeks as columns", own, "one series", other)


def _at_every_size(setting: Setting) -> Iterator[Row]:
    table = dict(cases())
    for sizes in _TURNS:
        # Cases with the same inputs run together, so that a peer runs once for all of them.
        by_input: dict[tuple[Shape, ...], dict[str, LibraryCase]] = {}
        for name, case in table.items():
            own = shapes(setting, case.many_hours)
            by_input.setdefault(tuple(own[size] for size in sizes), {})[name] = case
        for own_shapes, group in by_input.items():
            sized = dict(zip(sizes, own_shapes, strict=True))
            yield from _compared(group, sized, _costs(group, sized, setting.pick(1, 30, 60)))


def _costs(group: dict[str, LibraryCase], sized: dict[str, Shape], repeats: int) -> Costs:
    ways = {name: case.way for name, case in group.items()}
    ways |= {peer: PEERS[peer] for case in group.values() for peer in case.peers}
    prepared = cache(lambda prepare, size: prepare(made_up_loads(*sized[size])))
    jobs = {
        (name, size): partial(way.run, prepared(way.prepare, size))
        for name, way in ways.items()
        for size in sized
        if size not in way.without
    }
    if DAY in sized:  # loads what each needs
        least_seconds(*jobs.values(), repeats=1)
    memory = {
        key: allocated_mb(job) if key[1] not in ways[key[0]].untraced else np.nan
        for key, job in jobs.items()
    }
    seconds = least_seconds(*jobs.values(), repeats=repeats, enough_s=1)
    return {key: Cost(least, memory[key]) for key, least in zip(jobs, seconds, strict=True)}


def _compared(
    group: dict[str, LibraryCase], sized: dict[str, Shape], costs: Costs
) -> Iterator[Row]:
    for name, size in [key for key in costs if key[0] in group]:
        others = {peer: costs.get((peer, size), Cost(np.nan)) for peer in group[name].peers}
        others |= {TENTH: costs[name, TENTHS[size]]} if size in TENTHS else {}
        shape = dict(zip(("hours", "series"), sized[size], strict=True))
        for against, other in others.items():
            yield compared(name, size, costs[name, size], against, other) | shape
