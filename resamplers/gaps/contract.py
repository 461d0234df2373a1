"""The contract, written once around the gap methods: evidence, nights, range and bounds."""

import numpy as np

from ..core.errors import InputError
from ..core.projection import swings
from ..core.statistics import known_quantile
from ..core.task import Array
from ..timeseries.clock import DAY_NS, Step
from .filler import DAY_S, Filler, GappySeries
from .nights import NEAR_DAYS, SEASON_DAYS, twilight_limits
from .runs import Runs

LONGEST_NS = 56 * DAY_NS  # beyond this the season has changed
BRIEF_STEPS, BRIEF_NS = 6, DAY_NS // 24  # so short a gap needs little more than its ends
EVIDENCE_REACH = 3  # in gap lengths, on each side
USUAL_RAMP = 0.95  # the quantile of the series' own changes beyond which one is a jump


def unsupported(values: Array, gaps: Runs, step: Step) -> Runs:
    """The gaps that are longer than the known data around them, or than eight weeks."""
    reach = EVIDENCE_REACH * gaps.length
    known = ~np.isnan(values)
    around = gaps.widened(reach, reach).total(known)
    brief = known.sum(axis=1).clip(max=BRIEF_NS // step.ns).clip(min=BRIEF_STEPS)[gaps.row]
    return gaps.select(gaps.length > np.maximum(around.clip(max=LONGEST_NS // step.ns), brief))


def close(model: Filler | type[Filler], series: GappySeries, gaps: Runs) -> Array:
    """The series' values, with `gaps` filled by `model` within the rules.

    A class is first trained on the series, of which there must then be only one.
    """
    lowest, highest = np.nanmin(series.values, axis=1), np.nanmax(series.values, axis=1)
    fill = lowest[gaps.series]  # a constant stays constant
    varying = (lowest < highest) & (gaps.count() > 0)
    if varying.any():
        its_series, its_gaps = series.select(varying), gaps.of_series(varying)
        ready = model.learn([its_series]) if isinstance(model, type) else model
        guess = ready.fill(its_series, its_gaps)
        if not np.isfinite(guess).all():
            raise InputError(
                f"{model.name!r} gave no finite values for a gap. Fit the model again."
            )
        for rule in _RULES:
            guess = rule(guess, its_series, its_gaps)
        fill[varying[gaps.series]] = guess
    filled = series.values.copy()
    filled.put(gaps.at, fill)
    return filled


def _without_jumps(fill: Array, series: GappySeries, gaps: Runs) -> Array:
    """Spread out any change at a gap's end that is larger than the series' own changes."""
    values, days = series.values, series.days
    ramps, ends = np.abs(np.diff(values, prepend=np.nan)), gaps.ends(values)
    usual = np.nan_to_num(known_quantile(np.where(ramps > 0, ramps, np.nan), USUAL_RAMP))[gaps.row]
    # A machine that starts at six on other days may start at six at the end of a gap.
    cells = days.cells.take([gaps.start, gaps.stop], mode="clip")
    around = np.pad(days.fold(ramps), ((0, 0), (NEAR_DAYS, NEAR_DAYS), (0, 0)))
    cells += gaps.row * around[0].size
    scheduled = [around.take(cells + day * days.slots) for day in range(2 * NEAR_DAYS + 1)]
    needed = np.abs(ends[1] - ends[0]) / (gaps.length + 1)
    allowed = np.fmax(np.fmax.reduce(scheduled), np.fmax(needed, usual))

    last = gaps.length.cumsum() - 1
    jumps = np.nan_to_num(ends - fill[np.stack([last - gaps.length + 1, last])])[:, gaps.run]
    distances = gaps.distances.clip(max=1e18)
    excess = np.sign(jumps) * (np.abs(jumps) - allowed[:, gaps.run] * distances).clip(0)
    inward = distances - 1 + 1e-9  # a correction is gone by the other end
    return fill + (excess * inward[::-1] / inward.sum(0)).sum(0)


def _with_own_sign(fill: Array, series: GappySeries, gaps: Runs) -> Array:
    """A standby draw at night is no licence for the wrong sign by day."""
    lowest, highest = np.nanmin(series.values, axis=1), np.nanmax(series.values, axis=1)
    sign = np.where(highest > -lowest, 1, -1)
    floor = np.fmin(np.fmin(*(sign[gaps.row] * gaps.ends(series.values))), 0)
    floor[swings(lowest, highest)[gaps.row]] = -np.inf
    return sign[gaps.series] * np.maximum(sign[gaps.series] * fill, floor[gaps.run])


def _with_nights(fill: Array, series: GappySeries, gaps: Runs) -> Array:
    """Nights keep their level. In a long gap the twilight is dim too, as the sun's hours move."""
    seasonal = gaps.length * series.step_s > SEASON_DAYS * DAY_S
    for row in np.unique(gaps.row[seasonal]):
        limits = twilight_limits(series.values[row], series.night[row], series.step_s)[gaps.step]
        fill = np.where((seasonal & (gaps.row == row))[gaps.run], fill.clip(-limits, limits), fill)
    night = series.night.take(gaps.at)
    return np.where(np.isnan(night), fill, night)


def _within_range(fill: Array, series: GappySeries, gaps: Runs) -> Array:
    lowest, highest = np.nanmin(series.values, axis=1), np.nanmax(series.values, axis=1)
    return fill.clip(lowest[gaps.series], highest[gaps.series])


def _never_falling(fill: Array, series: GappySeries, gaps: Runs) -> Array:
    """A series that never falls, such as a meter's register, does not fall in a gap."""
    values = series.values
    rising = (values < np.fmax.accumulate(values, axis=1)).sum(axis=1) == 0
    if not rising.any():
        return fill
    filled = values.copy()
    filled.put(gaps.at, np.fmin(fill, gaps.ends(values)[1, gaps.run]))
    return np.where(rising[gaps.series], np.fmax.accumulate(filled, axis=1).take(gaps.at), fill)


# Where two disagree, the later one wins.
_RULES = (_without_jumps, _with_own_sign, _with_nights, _within_range, _never_falling)
