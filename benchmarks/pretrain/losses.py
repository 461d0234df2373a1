"""What each of the four networks is trained to lower. Tensors are (pairs, 2, ...)."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from finestep.resamplers.upsamplers.shipped import (
    LATENT,
    PROPOSALS,
    QUANTILES,
    Shapes,
    draw_detail,
    gated,
    guess,
    noise_width,
    polynomials,
    shapes_of,
    share_that_fits,
    texture,
    weigh,
    within,
)

from .examples import RUN, Slot

Batch = dict[str, Tensor]
Weights = dict[str, Tensor]
DRAWS = 3
_QUIET_WEIGHT = 2
_FAIR = 0.9  # of the reward for differing draws, in the match of sorted ramps


def range_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    """The pinball loss of both quantiles."""
    missed = batch["target"] - gated(weights, "range", batch["features"].T)
    levels = torch.tensor(QUANTILES)[:, None]
    return torch.maximum(levels * missed, (levels - 1) * missed).mean()


def guess_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    return _squared(_within(_guess(weights, batch, slot), batch["guess_room"], slot), batch)


def guide_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    trust, shares = weigh(weights, _columns(batch["evidence"]))
    trust = (trust.view_as(batch["usable"]) * batch["usable"])[..., None]
    guided = batch["base"] + (shares.T.reshape(-1, 2, PROPOSALS, 1) * batch["details"]).sum(2)
    unguided = _within(_guess(weights, batch, slot), batch["guess_room"], slot)
    return _squared(trust * guided + (1 - trust) * unguided, batch)


def draw_loss(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    """Proper scores of a few draws: of the path, its values, its ramps and its extremes."""
    paths = torch.cat([batch["truth"][None], _draws(weights, batch, slot)])  # the truth comes first
    paths = paths + batch["level"][..., None]
    ramps = paths.flatten(2).diff()
    rough = ramps.square().mean(-1, keepdim=True).add(1e-8).sqrt()
    seam = ramps[..., slot[0] - 1, None]
    tops = torch.cat([paths.amax(-1), -paths.amin(-1)], -1)
    summary = torch.cat([rough, rough, seam, seam.abs(), tops], -1)
    # Quiet hours hardly count in the errors, but a band has to hold there too.
    quiet = _QUIET_WEIGHT / (batch["scale"].abs().mean(1) + 0.15)
    total = (1 + quiet) * _score(paths.flatten(2), _absolute) + _score(summary, _absolute)
    total = total + (_score(ramps, _absolute) + _score(paths, _euclidean)) / 2

    # Those scores barely see the tails, or the shape of the ramps' distribution. So the extremes of
    # some hours and of some days of one series are scored too, and its sorted ramps are matched.
    tails = sum(_score(tops.unflatten(1, (-1, n)).amax(2), _absolute).mean() for n in (4, 16, RUN))
    matched = 3 * _sorted_distance(ramps) + _sorted_distance(seam) / 2
    return (total * batch["weight"]).mean() + tails / 2 + matched


def _sorted_distance(ramps: Tensor) -> Tensor:
    """Between the draws' ramps and the true ones, within each run of pairs from one series."""
    ranked = ramps.reshape(DRAWS + 1, -1, RUN * ramps.shape[-1]).abs().sort().values
    # Matching one sample alone would reward draws for varying less than the truth does.
    return _score(ranked, _absolute, fair=_FAIR).mean()


def _draws(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    """(DRAWS, pairs, 2, factor), as `realistic` makes them."""

    def for_each_draw(pairs: Tensor) -> Tensor:
        return _columns(pairs).repeat(1, DRAWS)

    scale = for_each_draw(batch["scale"][..., None])
    best = _within(_guess(weights, batch, slot), batch["guess_room"], slot)
    best = for_each_draw(best)
    seen, switch = ((a / scale).nan_to_num(0, 0, 0) for a in (best, for_each_draw(batch["switch"])))
    context = gated(weights, "draw", _columns(batch["features"])).repeat(1, DRAWS)
    noise = torch.randn(DRAWS * len(batch["scale"]), 3, noise_width(slot[0]))
    left_edge = noise[:, :-1, slot[0]].flatten()
    noise = _columns(noise[:, 1:])
    settings = texture(weights, context, noise[-LATENT:])
    detail = draw_detail(settings, _shapes(slot), seen, switch, noise, left_edge)
    detail = best + detail * scale
    peaks = torch.stack([detail.amax(0), -detail.amin(0)])
    room, hard = for_each_draw(batch["draw_room"]), for_each_draw(batch["hard"])
    detail = (detail * share_that_fits(peaks, room, hard)).T.reshape(DRAWS, *batch["truth"].shape)
    return _within(detail, batch["draw_room"].expand(DRAWS, -1, -1, -1), slot)


@cache
def _shapes(slot: Slot) -> Shapes:
    shapes = shapes_of(*slot)
    noise, trends, arch = map(torch.tensor, (shapes.noise, shapes.trends, shapes.arch))
    return replace(shapes, noise=noise, trends=trends, arch=arch)


def _columns(pairs: Tensor) -> Tensor:
    return pairs.flatten(0, 1).T.float()


def _guess(weights: Weights, batch: Batch, slot: Slot) -> Tensor:
    shapes = torch.tensor(polynomials(*slot), dtype=torch.float32)
    departure = guess(weights, _columns(batch["features"]), slot[1]).T @ shapes
    return batch["base"] + departure.view_as(batch["base"]) * batch["scale"][..., None]


def _within(detail: Tensor, room: Tensor, slot: Slot) -> Tensor:
    """The library's own projection, with its gradient: values off the limits move together."""
    limits = np.moveaxis(room.double().numpy(), -1, 0)
    given = detail.detach().double().contiguous().numpy()
    nearest = torch.from_numpy(within(given, np.zeros(limits.shape[1:]), limits, slot[1])).float()
    free = ((nearest < room[..., :1]) & (nearest > -room[..., 1:])).float()
    change = (detail - detail.detach()) * free
    if not slot[1]:
        change = change - free * change.sum(-1, True) / free.sum(-1, True).clip(min=1)
    return nearest + change


def _squared(estimate: Tensor, batch: Batch) -> Tensor:
    return (((estimate - batch["truth"]) ** 2).mean((1, 2)) * batch["weight"]).mean()


def _score(values: Tensor, distance: Callable[[Tensor], Tensor], fair: float = 1) -> Tensor:
    """The energy score of the draws `values[1:]` for the truth `values[0]`."""
    truth, drawn = values[:1], values[1:]
    return distance(drawn - truth).mean(0) - fair * distance(drawn - drawn.roll(1, 0)).mean(0) / 2


def _absolute(gap: Tensor) -> Tensor:
    return gap.abs().mean(-1)


def _euclidean(gap: Tensor) -> Tensor:
    return gap.square().mean(-1).add(1e-8).sqrt().mean(-1)
