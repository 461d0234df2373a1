"""How far a series can go: its ceiling and its floor, and keeping fine values between them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.projection import project, sign_limits, swings
from ...core.task import Array, Task, cut
from .days import block_size, blocks_of
from .extremes import CHARACTER, describe_extremes
from .network import Weights, gated

# The network gives quantiles of log(margin + LEAST_MARGIN), where the margin is how far the fine
# values pass the coarse ones, as a share of the span. The best guess keeps to the first quantile.
QUANTILES = (0.1, 0.7)
LEAST_MARGIN = 0.002
_HARD_MARGIN = 0.01  # up to which values rest on a limit; from twice that on, they only near it
_TIE = 2e-4  # of the span: a top that is reached again this closely is a rating
_SMOOTH = (0.25, 0.35)  # a series less rough than this has no kink, and so has met no limit
_TELLING_BLOCKS = (5, 14)  # of past values, between which a margin fades in
_DOUBTFUL_GAP = 0.5  # of the span: between the two limits, of which draws then get half
_AHEAD = 6  # intervals whose values widen the limits, with a finite look-ahead


@dataclass(frozen=True)
class Limits:
    """For each end (ceiling, floor), series and wanted interval. Floors are negated."""

    of_guess: Array  # which the true values very likely reach
    of_draws: Array  # the likely true extreme
    hard: Array  # 1 where values rest on the limit, as on a rating; 0 where they only near it
    span: Array  # (series, wanted), of the coarse values
    character: Array  # (features, 2, series, wanted), of the whole series


@np.errstate(invalid="ignore")
def find_limits(task: Task, weights: Weights) -> Limits:
    """From the whole series or, with a finite look-ahead, from the last four weeks."""
    blocks = blocks_of(task)
    stretch = np.zeros(1, int) if task.lookahead is None else blocks - blocks[0]
    asked = None if task.lookahead is None else (blocks[0], blocks[-1])
    if task.memo.get("limits", (0,))[0] != asked:
        task.memo["limits"] = asked, _by_stretch(task, weights)
    top, margins, hard, span, character = (each[..., stretch] for each in task.memo["limits"][1])

    limits = top + margins
    if task.lookahead is not None:  # a value that passes its limit is the new one, and is held
        recent = _recent_tops(task)
        top, limits = np.fmax(top, recent), np.fmax(limits, recent)
        span = top[0] + top[1]
    if task.circular:
        limits = np.full_like(limits, np.inf)
    else:
        after = task.around(0, 1)[:, 1:] if task.instant and task.lookahead != 0 else task.present
        low, high = sign_limits(task.present, after, ~swings(-top[1], top[0]))
        limits = np.minimum(limits, np.array([high, -low]))
    shape = (2, *task.present.shape)
    of_guess, of_draws, hard = (np.broadcast_to(each, shape) for each in (*limits, hard))
    return Limits(of_guess, of_draws, hard, span, character)


def _by_stretch(task: Task, weights: Weights) -> tuple[Array, ...]:
    extremes = describe_extremes(task)
    features = extremes.features
    logs = gated(weights, "range", features.reshape(len(features), -1)).astype(float)
    # Twice the least margin is taken off, so that a rating gets none at all.
    margins = (np.exp(logs.clip(max=2)) - 2 * LEAST_MARGIN).clip(0).reshape(2, *extremes.top.shape)
    margins[0] = np.minimum(*margins)
    margins *= np.fmin(extremes.tie / _TIE, 1)
    smooth = np.interp(np.nan_to_num(extremes.roughness, nan=9), _SMOOTH, (1, 0))
    smooth *= extremes.count >= 12
    margins += smooth
    hard = (2 - margins[1] / _HARD_MARGIN).clip(0, 1)
    margin_feature = np.log(margins[1] + LEAST_MARGIN) / 2 + 1.5
    character = np.concatenate([features[:CHARACTER], margin_feature[None]], dtype=np.float32)
    if task.lookahead is not None:
        # A year has many estimates, and its peak comes from the highest. So each is cautious, and
        # with too little past to tell there is no margin at all.
        past = np.interp(extremes.count / block_size(task.step_s), _TELLING_BLOCKS, (0, 1))
        margins[:] = np.where(smooth > 0, margins[0], margins[0] * past)
    return extremes.top, margins * extremes.span, hard, extremes.span, character


def _recent_tops(task: Task) -> Array:
    """(2, series, wanted): the tops since each interval's block began, up to what it may see."""
    size, ahead = block_size(task.step_s), task.reach(_AHEAD)
    into_block = (task.first + task.wanted.start) % size
    start, count = task.wanted.start - into_block, -(-(into_block + len(task.wanted)) // size)
    values = cut(task.values, start, start + count * size + ahead)
    ends = np.array([values, -values])
    tops = np.fmax.accumulate(ends[..., : count * size].reshape(2, -1, count, size), axis=-1)
    tops = tops.reshape(2, len(values), -1)
    for later in range(1, ahead + 1):
        tops = np.fmax(tops, ends[..., later : later + count * size])
    return tops[..., into_block : into_block + len(task.wanted)]


def widened(limits: Limits, beyond: Array) -> Limits:
    """With each end moved out by `beyond` (2, series, wanted)."""
    return replace(limits, of_guess=limits.of_guess + beyond, of_draws=limits.of_draws + beyond)


def with_caution(limits: Limits, step_s: float) -> Limits:
    """Below an hour, with the draws' limit nearer to the best guess's where the two are far apart.

    Such short means already show most of an appliance's power, and the network allows too much.
    """
    if step_s >= 3600:
        return limits
    with np.errstate(invalid="ignore"):
        gap = np.nan_to_num(limits.of_draws - limits.of_guess)
    doubt = gap / (gap + _DOUBTFUL_GAP * limits.span + 1e-300)
    return replace(
        limits, of_draws=limits.of_draws - gap * doubt * np.interp(step_s, (900, 3600), (1, 0))
    )


def share_that_fits(peaks: Any, room: Any, hard: Any) -> Any:
    """How much of its detail each interval keeps, so that it nears a soft limit and stays below.

    All are (2, examples): the detail's top, and the room up to the limit, at both ends.
    """
    fullness = (peaks.clip(min=0) / room.clip(min=1e-6)).clip(max=1e3)
    shares = hard + (1 - hard) / ((1 + (fullness**2) ** 2) ** 0.5) ** 0.5  # a soft minimum
    return shares[0].clip(max=shares[1])


def within(fine: Array, level: Array, limits: Array, instant: bool) -> Array:
    """The nearest values (series, wanted, factor) within the limits that keep each mean."""
    if instant:
        return fine.clip(-limits[1, ..., None], limits[0, ..., None])
    flat = fine.reshape(-1, fine.shape[-1])
    return project(flat, level.ravel(), -limits[1].ravel(), limits[0].ravel()).reshape(fine.shape)
