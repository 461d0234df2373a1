"""Guides for days, weeks and months, where the guide's shape is far larger than any change nearby.

The network has not seen such steps. A series that rises and falls in proportion to its guide, as
PV does with the irradiance, takes the guide's shape outright. Any other follows it by regression.
"""

from dataclasses import replace

import numpy as np

from ...core.projection import row_means
from ...core.task import Array, Task, cut
from .days import block_statistics, nearby
from .features import baseline
from .guidance import one_guide

_TRUSTED = (0.15, 0.5)  # correlations, less their doubt, from which trust starts and is whole
_PROPORTIONAL = (0.45, 0.7)  # likewise for the elasticity: per cent of change for 1 % of the guide


@np.errstate(divide="ignore", invalid="ignore")
def follow_guide(task: Task, base: Array) -> tuple[Array, Array]:
    """The fine values that the guide suggests, and the trust (series, wanted, 1) in them."""
    task = nearby(task)
    fine, coarse = one_guide(task)
    span = slice(task.wanted.start, task.wanted.stop)
    guide, guide_level, level = fine[:, span], coarse[:, span, None], task.present[..., None]

    def terms(start: int, stop: int) -> Array:
        pair = np.array([cut(values, start - 1, stop) for values in (task.values, coarse)])
        pair[:, np.isnan(pair).any(0)] = np.nan
        return np.array([*_moments(*pair[..., 1:]), *_moments(*np.diff(pair))])

    of_levels, of_changes = np.split(block_statistics(task, "daily guide", terms), 2)
    level_slope, level_agreement = _regression(of_levels)
    slope, agreement = _regression(of_changes)

    # Levels may agree through the season alone, so they count only where they are in proportion.
    elasticity = np.nan_to_num(level_slope * of_levels[2] / of_levels[1])
    one_sign = (guide.min(-1) * guide.max(-1) > -0.02 * np.ptp(guide, axis=-1) ** 2) & (
        guide_level[..., 0] != 0
    )
    proportional = np.interp(elasticity, _PROPORTIONAL, (0, 1)) * one_sign * (not task.circular)
    agreement = np.fmax(agreement, level_agreement * proportional)
    in_proportion = np.nan_to_num(level * guide / guide_level, posinf=0, neginf=0)
    by_slope = base + np.nan_to_num(slope)[..., None] * (
        guide - baseline(replace(task, values=coarse))
    )
    guided = by_slope + proportional[..., None] * (in_proportion - by_slope)
    trust = np.interp(np.nan_to_num(agreement), _TRUSTED, (0, 1)) * np.isfinite(row_means(guided))
    return np.nan_to_num(guided), trust[..., None]


def _moments(own: Array, guide: Array) -> list[Array]:
    return [~np.isnan(own), own, guide, own * own, own * guide, guide * guide]


def _regression(sums: Array) -> tuple[Array, Array]:
    """The slope, and the size of the correlation less what chance would give so few values."""
    count = sums[0]
    own, guide, own_squared, product, guide_squared = sums[1:] / count
    covariance = product - own * guide
    # A guide that hardly varies, against its size, shows nothing but rounding.
    guide_variance = guide_squared - guide**2 + 1e-12 * guide_squared
    own_variance = own_squared - own**2 + 1e-12 * own_squared
    correlation = np.abs(covariance) / np.sqrt(own_variance * guide_variance)
    doubt = 2 / np.sqrt((count - 2).clip(0))
    return covariance / guide_variance, np.tanh(np.arctanh(correlation.clip(max=0.9999)) - doubt)
