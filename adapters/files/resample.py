"""Resampling and filling a reading: each column in the way that its kind asks for."""

from collections.abc import Mapping
from dataclasses import replace
from math import gcd
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, downsample, fill_gaps, upsample
from finestep.resamplers.clock import Step
from finestep.resamplers.contract import KINDS

from .kinds import rests_on_limits
from .reading import Reading, shifted

# What is held, or moves only between its known values, is not left to the chosen method.
SHAPED = ("mean", "sum", "instant")


def refine(
    reading: Reading, to: str, initial: Mapping[str, float] | None = None, **options: Any
) -> Reading:
    """The reading at a finer step. `options` are those of `upsample`.

    `initial` holds what a `stored-end` column had stored before its first interval.
    """
    step, bounds = Step.parse(to, "--to"), options.pop("bounds", None) or {}
    parts = []
    if names := reading.having(*KINDS):
        limits = _ratings(reading) if options.get("lookahead") is None else {}
        limits |= {name: bounds[name] for name in names if name in bounds}
        parts.append(_apply(upsample, reading.only(names), to, bounds=limits or None, **options))
    if names := reading.having("stored"):
        # Power that is held over an interval moves the charge in a straight line.
        parts.append(_apply(upsample, reading.only(names), to, method="linear"))
    if names := reading.having("stored-end"):
        states = _states(reading.only(names), initial or {})
        parts.append(_stamp_ends(_apply(upsample, states, to, method="linear"), step))
    if names := reading.having("cumulative"):
        parts.append(_refine_meters(reading.only(names), step, options))
    return _joined(reading, parts, step)


def coarsen(reading: Reading, to: str) -> Reading:
    """The reading at a coarser step."""
    step, parts = Step.parse(to, "--to"), []
    ending = reading.having("stored-end")
    if names := [name for name in reading.natures if name not in ending]:
        parts.append(_apply(downsample, reading.only(names), to))
    if ending:
        states = _apply(downsample, _states(reading.only(ending), {}), to)
        parts.append(states.set_axis(shifted(states.index, step, -1)).dropna(how="all"))
    result = _joined(reading, parts, step)
    if result.frame.isna().all(axis=None):
        raise InputError(
            f"No interval of {step} is wholly known. Choose a shorter step, or fill the gaps first."
        )
    return result


def fill(reading: Reading, method: str = "auto", **options: Any) -> Reading:
    """The reading without gaps, but for empty columns. `options` are those of `fill_gaps`."""
    frame, bounds = reading.gapless().copy(), options.pop("bounds", None) or {}
    guides = options.pop("guides", None)
    ways: dict[tuple[bool, str], list[str]] = {}
    for name in frame.columns[frame.notna().any()]:
        way = reading.natures[name] in SHAPED, reading.labels[name]
        ways.setdefault(way, []).append(name)
    for (shaped, label), names in ways.items():
        given = frame[names].copy()
        angles = [name for name in reading.having("angle") if name in names]
        for name in angles:
            given.loc[given[name].notna(), name] = np.unwrap(given[name].dropna(), period=360)
        filled = fill_gaps(
            given,
            method=method if shaped else "linear",
            guides=guides if shaped else None,
            bounds={name: bounds[name] for name in names if name in bounds and name not in angles},
            label=label,
            step=str(reading.step),
            **options,
        )
        filled[angles] %= 360
        held = [name for name in reading.having("step") if name in names]
        filled[held] = given[held].ffill().bfill().where(filled[held].notna())
        # What a meter counted before its first reading, after its last or at a reset is unknown.
        meters = [name for name in reading.having("cumulative") if name in names]
        filled[meters] = filled[meters].where(given[meters].ffill() <= given[meters].bfill())
        frame[names] = frame[names].fillna(filled)
    return replace(reading, frame=frame)


def _ratings(reading: Reading) -> dict[str, tuple[float, float]]:
    """Power that rests on a limit does not pass it, whether or not it follows a schedule."""
    ratings = {}
    means = reading.having("mean")
    for name, values in zip(means, reading.frame[means].to_numpy().T, strict=True):
        if rests_on_limits(known := values[~np.isnan(values)]):
            ratings[name] = -np.abs(known).max(), np.abs(known).max()
    return ratings


def _apply(function: Any, reading: Reading, to: str, **options: Any) -> pd.DataFrame:
    own = {"kind": reading.kinds, "label": reading.labels, "step": str(reading.step)}
    return function(reading.frame, to, **own, **options)


def _joined(reading: Reading, parts: list[pd.DataFrame], step: Step) -> Reading:
    frame = parts[0] if len(parts) == 1 else pd.concat(parts, axis=1, sort=True)
    kept = [name for name in reading.natures if name in frame]
    made = [name for name in frame if name not in reading.natures]  # by a model that synthesises
    if len(parts) > 1:
        frame = frame[kept + made]
    like = "instant" if reading.having("instant") and not reading.having("mean", "sum") else "mean"
    natures = {name: reading.natures.get(name, like) for name in frame}
    labels = {name: reading.labels.get(name, min(reading.labels.values())) for name in frame}
    return replace(reading, frame=frame, step=step, natures=natures, labels=labels)


def _states(reading: Reading, initial: Mapping[str, float]) -> Reading:
    """Charges that are stamped at the start of the interval which they end, as true samples."""
    frame = reading.gapless()
    before = pd.DataFrame(dict(initial), frame.index[:1], frame.columns, float)
    states = pd.concat([before, frame.set_axis(shifted(frame.index, reading.step, 1))])
    return replace(reading, frame=states)


def _stamp_ends(states: pd.DataFrame, step: Step) -> pd.DataFrame:
    return states.iloc[1:].set_axis(states.index[:-1])


def _refine_meters(meters: Reading, to: Step, options: dict[str, Any]) -> pd.DataFrame:
    """Share out each interval's use by the method, and count it up from the interval's reading."""
    if len(meters.frame) < 2:
        raise InputError("One meter reading shows no use. Give at least two.")
    common = Step(gcd(to.ns, meters.step.ns)) if to.fixed and to.ns < meters.step.ns else to
    read = meters.gapless()
    use = meters.relabelled("start").differences()
    shares = _apply(upsample, use, str(common), **options)
    interval = read.index.searchsorted(shares.index, side="right") - 1
    values = read.to_numpy()
    counted = values[interval] + (shares.groupby(interval).cumsum() - shares).to_numpy()
    counted = np.minimum(counted, values[interval + 1])  # rounding must not turn a meter back
    fine = pd.concat([pd.DataFrame(counted, shares.index, read.columns), read.iloc[-1:]])
    fine.loc[read.index] = values
    return fine if common == to else downsample(fine, str(to), kind="instant")
