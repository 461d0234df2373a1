"""Fine years for a whole grid: `realistic`, with what the net knows.

`realistic` correlates profiles as far as their coarse values show. Beyond that, copies of one
profile get one draw, Q follows its element's P, ratings bound the peaks, and storage is held.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from finestep.resamplers import Model, upsample
from finestep.resamplers.api import RepeatedRealistic
from finestep.resamplers.core import Array

from .peaks import reshaped
from .ratings import headroom_of

# The model's draws differ in their noise, but hardly in how rough a year is, or how high its peak.
# Neither is known, so each draw takes its own from a log-normal distribution. docs/grid.md says
# on what these figures were chosen.
_ROUGHNESS = 0.95
_ROUGHNESS_SPREAD = 0.2  # for all profiles together
_PEAK_SPREAD = 0.3  # for each profile, of how far its peak passes the coarse one
_WITHIN_REACH = 6  # times that distance: a stated peak that lies further off is only a ceiling

_COPY_CORRELATION = 0.999  # of two profiles' changes, which allows for rounding
_STEEPEST_Q = 5  # times P. Beyond that, P is too near zero to give a power factor
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Reactive:
    """A Q that belongs to a P."""

    active: int  # P's profile
    share: Array  # (intervals, 1): how much of P's detail it takes
    # (intervals, factor): the detail of what P leaves open. That matters little, so it is drawn
    # once, and each draw turns a random half of its intervals upside down.
    own: Array


@dataclass(frozen=True)
class Sampler:
    """All that the draws of one study share. Profiles are named by their column's number."""

    coarse: Array  # (profiles, intervals)
    step: pd.Timedelta  # the fine one
    factor: int
    drawn: pd.DataFrame  # the coarse profiles that the model gets
    limits: pd.DataFrame  # of each profile; see `headroom_of`
    reactive: dict[int, Reactive]
    copies: dict[int, tuple[int, float]]  # a copy's original, and its scale
    model: RepeatedRealistic = field(default_factory=RepeatedRealistic)

    @classmethod
    def of(cls, powers: pd.DataFrame, coarse: pd.DataFrame, step: pd.Timedelta) -> Sampler:
        """For the `coarse` profiles that `powers` follow."""
        values, number = coarse.to_numpy().T, {name: n for n, name in enumerate(coarse)}
        limits = headroom_of(powers, coarse).reset_index(drop=True)
        powers = powers[powers.kind != "storage"].assign(profile=powers.profile.map(number))
        active, passive = powers[powers.p_kw != 0], powers[powers.p_kw == 0]
        in_order = dict.fromkeys([*active.profile, *passive.profile])
        varying = [profile for profile in in_order if np.ptp(values[profile]) > 0]

        copies = _copies(values, varying)
        for copy, (original, scale) in copies.items():
            room = min(limits.headroom[original], limits.headroom[copy] / scale)
            limits.loc[original, "headroom"] = room
        originals = [profile for profile in varying if profile not in copies]

        # A Q follows the P of its first element, unless it also serves as a P.
        of_p, p_of_q = set(originals) & set(active.profile), {}
        pairs = passive.merge(active, on=["element", "index"]).drop_duplicates("profile_x")
        for q, p in zip(pairs.profile_x, pairs.profile_y, strict=True):
            p = copies.get(p, (p,))[0]
            if q in originals and q not in of_p and p in of_p:
                p_of_q[q] = p
        numbered = coarse.set_axis(range(len(values)), axis=1)
        drawn = numbered[[profile for profile in originals if profile not in p_of_q]]
        factor = pd.Timedelta(coarse.index.freq) // step
        return cls(values, step, factor, drawn, limits, _reactive(numbered, p_of_q, step), copies)

    def draw(self, seed: int, number: int) -> Array:
        """(profiles, fine steps). It depends on nothing but `seed` and `number`."""
        rng = np.random.default_rng([seed, number])
        detail = np.zeros((*self.coarse.shape, self.factor), np.float32)
        # Steps of the golden ratio spread any number of draws evenly over the roughnesses.
        quantile = (np.random.default_rng(seed).random() + number * _GOLDEN) % 1
        roughness = _ROUGHNESS * np.exp(_ROUGHNESS_SPREAD * ndtri(quantile))
        for profile, fine in _drawn(self.drawn, self.step, self.model, seed + (number << 32)):
            means = self.coarse[profile]
            floor, peak = self._range(profile, fine, roughness * rng.lognormal(0, _PEAK_SPREAD))
            detail[profile] = reshaped(fine, means, roughness, floor, peak) - means[:, None]
        for profile, q in self.reactive.items():
            signs = rng.choice([-1, 1], (len(q.own), 1))
            detail[profile] = q.share * detail[q.active] + signs * q.own
        for copy, (original, scale) in self.copies.items():
            detail[copy] = scale * detail[original]
        detail += self.coarse[..., None]
        return detail.reshape(len(detail), -1)

    def _range(self, profile: int, fine: Array, stretch: float) -> tuple[float, float]:
        """A draw's floor and peak, where it passes the coarse peak `stretch` times as far."""
        means, (headroom, is_peak) = self.coarse[profile], self.limits.loc[profile]
        margin, ceiling = max(fine.max() - means.max(), 0), np.abs(means).max() + headroom
        reached = is_peak and headroom <= _WITHIN_REACH * margin
        peak = ceiling if reached else min(means.max() + stretch * margin, ceiling)
        return max(fine.min(), -ceiling), peak


def _drawn(
    coarse: pd.DataFrame, step: pd.Timedelta, method: Model | str, seed: int
) -> Iterator[tuple[int, Array]]:
    """Each column's name and its draw (intervals, factor)."""
    if coarse.shape[1]:
        for profile, fine in upsample(coarse, step, method=method, seed=seed).items():
            yield profile, fine.to_numpy().reshape(len(coarse), -1)


def _reactive(
    coarse: pd.DataFrame, p_of_q: dict[int, int], step: pd.Timedelta
) -> dict[int, Reactive]:
    shares, rests = {}, {}
    for q, p in p_of_q.items():
        shares[q], rests[q] = _coupling(coarse[p].to_numpy(), coarse[q].to_numpy())
    reactive = {}
    for q, fine in _drawn(pd.DataFrame(rests, coarse.index), step, "realistic", 0):
        own = (fine - rests[q][:, None]).astype(np.float32)
        reactive[q] = Reactive(p_of_q[q], shares[q][:, None], own)
    return reactive


def _copies(values: Array, profiles: list[int]) -> dict[int, tuple[int, float]]:
    """Those of `profiles` that are an earlier one at another scale, with that one and the scale."""
    changes = np.diff(values[profiles])
    sizes = np.linalg.norm(changes, axis=1)
    changes /= sizes[:, None]
    alike = changes @ changes.T > _COPY_CORRELATION
    copies: dict[int, tuple[int, float]] = {}
    for row, profile in enumerate(profiles):
        earlier = [n for n in np.flatnonzero(alike[row, :row]) if profiles[n] not in copies]
        if earlier:
            copies[profile] = profiles[earlier[0]], sizes[row] / sizes[earlier[0]]
    return copies


def _coupling(p: Array, q: Array) -> tuple[Array, Array]:
    """How much of P's detail Q takes in each interval, and the coarse Q that P leaves open.

    Q takes it at each interval's power factor, as far as the coarse values bend together so.
    """
    ratio = np.divide(q, p, out=np.zeros_like(q), where=_STEEPEST_Q * np.abs(p) > np.abs(q))
    p_bends, q_bends = np.diff(p, 2), np.diff(q, 2)
    share = np.clip(_slope(ratio[1:-1] * p_bends, q_bends), 0, 1)
    return share * ratio, q - _slope(p_bends, q_bends) * p


def _slope(x: Array, y: Array) -> float:
    return float(x @ y / (x @ x)) if x.any() else 0.0
