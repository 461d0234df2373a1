"""Lending a guide's detail to a series.

Several estimates of how the series follows its guide each propose fine values. A network mixes
them, and says how far to trust the mix, from how well the two agree at the coarse step.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.projection import row_means
from ...core.task import Array, Task, cut
from .days import block_statistics, nearby, other_days, step_feature
from .features import baseline
from .network import Weights, bounded, gated, power_of_two

PROPOSALS = 5
_NEAR = 8
_RUN = 4
_LARGEST = 8  # no proposal departs from the baseline by more than this many local scales


@dataclass(frozen=True)
class Proposals:
    columns: Array  # (features, series * wanted)
    details: Array  # (PROPOSALS, series, wanted, factor): departures from the baseline
    usable: Array  # (series, wanted): whether the guide is known there
    # Whether that is within a run long enough to show agreement. Two values always agree.
    proven: Array


def weigh(weights: Weights, features: Any) -> tuple[Any, Any]:
    """The trust in the guide, from 0 to 1, and shares of the proposals that add up to 1."""
    outputs = gated(weights, "guide", features)
    shares = power_of_two((4 * outputs[1:]).clip(-20, 20))
    return (outputs[0] + 0.5).clip(0, 1), shares / shares.sum(0)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def propose(task: Task, base: Array, scale: Array) -> Proposals:
    task = nearby(task)
    fine, coarse = one_guide(task)
    start, stop = task.wanted.start, task.wanted.stop
    guide = fine[:, start:stop]
    detail = guide - baseline(replace(task, values=coarse))

    fits = [
        _slope(*_local_moments(task, coarse, 0.45)),
        _slope(*_local_moments(task, coarse, 0.85)),
        _slope(*_daily_moments(task, coarse)),
        _slope(*block_statistics(task, "guide", lambda a, b: _bends(task.values, coarse, a, b))),
    ]
    ratios, ratio_detail = _by_ratio(task, coarse, guide, base)
    ratio = ratios[1]
    slopes = [fits[0][0], fits[2][0], fits[3][0], ratio]
    # Where one estimate is missing, as on the first day, the next best stands in.
    slopes = [np.where(np.isfinite(slope), slope, fits[1][0]) for slope in slopes]
    details = np.array([*(slope[..., None] * detail for slope in slopes), ratio_detail])
    details[-1] = np.where(np.isfinite(details[-1]), details[-1], details[-2])
    details[~np.isfinite(details)] = 0
    if not task.instant:
        details -= row_means(details)[..., None]
    sizes = np.sqrt(row_means(details**2)) / np.abs(scale)
    details *= np.nan_to_num(np.minimum(1, _LARGEST / sizes))[..., None]

    reference = np.abs(fits[1][0])
    agreement = [fit[1] for fit in fits]
    features = [
        *agreement,
        *(np.log(1.0001 - value**2) / 2 for value in agreement),
        *(np.log1p(fit[2]) for fit in fits),
        *((slope - fits[1][0]) / (np.abs(slope) + reference) * 3 for slope in slopes),
        *((other - ratio) / (np.abs(other) + np.abs(ratio)) * 4 for other in ratios[::2]),
        *np.log(sizes + 0.01),
        np.isfinite(ratio),
        row_means(guide == 0) * 2,
        task.present * np.sign(scale) / (np.abs(task.present) + 2 * np.abs(scale)),
        step_feature(task.step_s),
        np.log(min(task.factor, 60)) / 2,
        task.reach(2) / 2,
        task.instant,
    ]
    columns = np.array(np.broadcast_arrays(*features), np.float32).reshape(len(features), -1)
    usable = np.isfinite(row_means(guide)) & (np.abs(details).sum((0, 3)) + (ratio > 0) > 0)
    return Proposals(bounded(columns), details, usable, _in_long_run(task, coarse))


def _in_long_run(task: Task, coarse: Array) -> Array:
    span = task.wanted.start - _RUN + 1, task.wanted.stop + task.reach(_RUN - 1)
    known = ~np.isnan(cut(task.values, *span) + cut(coarse, *span))
    whole = sliding_window_view(known, _RUN, axis=1).all(-1)
    return np.asarray(sliding_window_view(whole, task.reach(_RUN - 1) + 1, axis=1).any(-1))


def one_guide(task: Task) -> tuple[Array, Array]:
    """Fine and coarse values of the guide, or of the mix of guides that explains most."""
    assert task.guides is not None
    guides = np.broadcast_to(task.guides, (len(task.values), *task.guides.shape[1:]))
    coarse = guides[..., 0] if task.instant else row_means(guides)
    count = guides.shape[1]
    if count == 1:
        return guides[:, 0], coarse[:, 0]

    def moments(start: int, stop: int) -> Array:
        series = [*coarse.swapaxes(0, 1), task.values]
        bends = np.array([np.diff(cut(values, start - 2, stop), 2) for values in series])
        return (bends[:-1, None] * bends).reshape(-1, *bends.shape[1:])

    def regress(sums: Array) -> Array:
        sums = np.moveaxis(sums.reshape(count, count + 1, *sums.shape[1:]), (0, 1), (-2, -1))
        sizes = np.sqrt(np.diagonal(sums[..., :-1], axis1=-2, axis2=-1)) + 1e-150
        among = sums[..., :-1] / sizes[..., None] / sizes[..., None, :] + 1e-3 * np.eye(count)
        mix = np.linalg.solve(among, sums[..., -1:] / sizes[..., None])[..., 0] / sizes
        return np.moveaxis(mix, -1, 0)

    # The mix must reach as far as any statistic of it does, so it is made for the whole buffer.
    whole = replace(task, wanted=range(task.values.shape[1]), memo={})
    mix = block_statistics(whole, "mix", moments, regress).swapaxes(0, 1)
    known = np.where(mix[..., None] == 0, 0, guides)  # a guide with no say spoils nothing
    fine = (mix[..., None] * known).sum(1)
    return fine, fine[..., 0] if task.instant else row_means(fine)


def _slope(own: Array, shared: Array, guide: Array, guide4: Array) -> tuple[Array, Array, Array]:
    """The regression slope, the correlation, and how many changes they in effect rest on."""
    return shared / guide, np.abs(shared) / np.sqrt(own * guide), guide**2 / guide4


def _products(own: Array, guide: Array) -> Array:
    products = np.array([own * own, own * guide, guide * guide, guide**4])
    return np.where(np.isnan(products[1]), 0, products)


def _local_moments(task: Task, coarse: Array, decay: float) -> Array:
    ahead, count = task.reach(_NEAR), len(task.wanted)
    span = task.wanted.start - _NEAR, task.wanted.stop + ahead
    products = _products(np.diff(cut(task.values, *span)), np.diff(cut(coarse, *span)))
    weights = decay ** np.abs(np.arange(_NEAR + ahead) - _NEAR + 0.5)
    powers = np.array([1, 1, 1, 2])[:, None, None]  # the last is a sum of squared weighted terms
    return np.asarray(sum(w**powers * products[..., i : i + count] for i, w in enumerate(weights)))


def _daily_moments(task: Task, coarse: Array) -> Array:
    """From how this hour differs from the same hour on other days, when the sun stood the same."""
    span = task.wanted.start, task.wanted.stop
    own, guide = task.present, coarse[:, slice(*span)]
    total = np.zeros((4, *own.shape))
    days = zip(other_days(task, task.values, *span), other_days(task, coarse, *span), strict=True)
    for (_, own_then), (_, guide_then) in days:
        total += _products(own_then - own, guide_then - guide)
    return total


def _bends(values: Array, coarse: Array, start: int, stop: int) -> Array:
    """Third differences come closest to the detail that the guide is asked for."""
    return _products(*(np.diff(cut(series, start - 3, stop), 3) for series in (values, coarse)))


def _by_ratio(task: Task, coarse: Array, guide: Array, base: Array) -> tuple[list[Array], Array]:
    """The ratio of series to guide before, at and after each interval, and what it proposes."""
    margin = 4
    span = task.wanted.start - margin, task.wanted.stop + task.reach(margin)
    own, level = cut(task.values, *span), cut(coarse, *span)
    ratio = own / level
    # A ratio of two near-zeros, as at dawn, must not steer the hours beside it.
    ratio[~np.isfinite(ratio) | task.circular] = np.nan
    count = len(task.wanted)
    here = ratio[:, margin : margin + count]
    size = np.abs(level[:, margin : margin + count])
    sides = []
    for shift in (-1, 1):
        other, weight = (cut(a, margin + shift, margin + shift + count) for a in (ratio, level))
        if shift > task.reach(1):
            other = np.full_like(here, np.nan)
        reliable = np.minimum(1, 3 * np.abs(weight) / size)
        limited = np.clip(other - here, -np.abs(here), np.abs(here))
        sides.append(here + limited * reliable)
    before, after = (np.nan_to_num(side - here)[..., None] for side in sides)
    at = np.arange(task.factor) / task.factor + (0 if task.instant else 0.5 / task.factor - 0.5)
    drift = after * at if task.instant else (after - before) / 2 * at + (after + before) / 2 * at**2
    return [sides[0], here, sides[1]], guide * (here[..., None] + drift) - base
