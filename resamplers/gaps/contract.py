"""The contract, written once around the gap methods: evidence, nights, range and bounds."""

import numpy as np

from ..core.errors import InputError
from ..core.projection import swings
from ..core.task import Array
from ..timeseries.clock import DAY_NS, Step
from .filler import Filler, GappySeries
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
    around = Runs(gaps.start - reach, gaps.stop + reach, gaps.size).total(known)
    brief = max(min(BRIEF_NS // step.ns, known.sum()), BRIEF_STEPS)
    return gaps.select(gaps.length > np.maximum(around.clip(max=LONGEST_NS // step.ns), brief))


def close(model: Filler, series: GappySeries, gaps: Runs) -> Array:
    """Run `model`, and make its answer obey the rules."""
    values = series.values
    known = values[~np.isnan(values)]
    lowest, highest = known.min(), known.max()
    if lowest == highest:
        return np.full(len(gaps.at), lowest)
    if not np.isfinite(fill := model.fill(series, gaps)).all():
        raise InputError(f"{model.name!r} gave no finite values for a gap. Fit the model again.")
    fill = _without_jumps(fill, series, gaps)
    ends = gaps.ends(values)
    if not swings(lowest, highest):
        # A standby draw at night is no licence for the wrong sign by day.
        sign = 1 if highest > -lowest else -1
        floor = np.fmin(np.fmin(*(sign * ends)), 0)
        fill = sign * np.maximum(sign * fill, floor[gaps.run])
    seasonal = gaps.length * series.step_s > SEASON_DAYS * DAY_NS / 1e9
    if seasonal.any():  # the days on both sides have other hours of sun
        limits = twilight_limits(values, series.night, series.step_s)[gaps.at]
        fill = np.where(seasonal[gaps.run], fill.clip(-limits, limits), fill)
    night = series.night[gaps.at]
    fill = np.where(np.isnan(night), fill, night).clip(lowest, highest)
    if (np.diff(known) >= 0).all():  # a meter's register never runs backwards
        fill = np.fmin(np.fmax(fill, ends[0, gaps.run]), ends[1, gaps.run])
        fill = np.maximum.accumulate(fill)
    return fill


def _without_jumps(fill: Array, series: GappySeries, gaps: Runs) -> Array:
    """Spread out any change at a gap's end that is larger than the series' own changes."""
    values, days = series.values, series.days
    ramps, ends = np.abs(np.diff(values, prepend=np.nan)), gaps.ends(values)
    usual = np.quantile(ramps[ramps > 0], USUAL_RAMP) if (ramps > 0).any() else 0
    # A machine that starts at six on other days may start at six at the end of a gap.
    cells = days.cells.take([gaps.start, gaps.stop], mode="clip")
    around = np.pad(days.fold(ramps), ((NEAR_DAYS, NEAR_DAYS), (0, 0))).ravel()
    scheduled = [around[cells + day * days.slots] for day in range(2 * NEAR_DAYS + 1)]
    needed = np.abs(ends[1] - ends[0]) / (gaps.length + 1)
    allowed = np.fmax(np.fmax.reduce(scheduled), np.fmax(needed, usual))

    last = gaps.length.cumsum() - 1
    jumps = np.nan_to_num(ends - fill[np.stack([last - gaps.length + 1, last])])[:, gaps.run]
    distances = gaps.distances.clip(max=1e18)
    excess = np.sign(jumps) * (np.abs(jumps) - allowed[:, gaps.run] * distances).clip(0)
    inward = distances - 1 + 1e-9  # a correction is gone by the other end
    return fill + (excess * inward[::-1] / inward.sum(0)).sum(0)
