"""Fine years for a whole grid: `realistic`, with what the net knows.

`realistic` correlates profiles as far as their coarse values show. Beyond that, copies of one
profile get one draw, Q follows its element's P, ratings bound the peaks, and storage is held.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from finestep.resamplers import upsample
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
class Drawing:
    """All that the draws of one study share. Profiles are named by their column's number."""

    coarse: Array  # (profiles, intervals)
    step: pd.Timedelta  # the fine one
    factor: int
    drawn: pd.DataFrame  # the coarse series that the model gets, named by their profile
    limits: pd.DataFrame  # for those of P; see `headroom_of`
    reactive: dict[int, tuple[int, Array]]  # a Q's P, and its share of P's detail by interval
    copies: dict[int, tuple[int, float]]  # a copy's original, and its scale

    @classmethod
    def of(cls, powers: pd.DataFrame, coarse: pd.DataFrame, step: pd.Timedelta) -> "Drawing":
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
        drawn = {profile: values[profile] for profile in varying if profile not in copies}
        of_p = sorted(drawn.keys() & set(active.profile))

        reactive = {}
        pairs = passive.merge(active, on=["element", "index"]).drop_duplicates("profile_x")
        for q, p in zip(pairs.profile_x, pairs.profile_y, strict=True):
            p = copies.get(p, (p,))[0]
            if q in drawn and q not in of_p and p in of_p:
                share, drawn[q] = _coupling(values[p], values[q])
                reactive[q] = p, share
        factor = pd.Timedelta(coarse.index.freq) // step
        series = pd.DataFrame(drawn, coarse.index)
        return cls(values, step, factor, series, limits.loc[of_p], reactive, copies)

    def draw(self, seed: int, number: int) -> Array:
        """(profiles, fine steps). It depends on nothing but `seed` and `number`."""
        detail = np.zeros((*self.coarse.shape, self.factor), np.float32)
        if self.drawn.shape[1]:
            self._draw_detail(detail, seed, number)
        for q, (p, share) in self.reactive.items():
            detail[q] += share[:, None] * detail[p]
        for copy, (original, scale) in self.copies.items():
            detail[copy] = scale * detail[original]
        detail += self.coarse[..., None]
        return detail.reshape(len(detail), -1)

    def _draw_detail(self, detail: Array, seed: int, number: int) -> None:
        """Fill in the departures from the coarse values of the profiles that are drawn."""
        # Steps of the golden ratio spread any number of draws evenly over the roughnesses.
        quantile = (np.random.default_rng(seed).random() + number * _GOLDEN) % 1
        roughness = _ROUGHNESS * np.exp(_ROUGHNESS_SPREAD * ndtri(quantile))
        rng = np.random.default_rng([seed, number])
        drawn = upsample(self.drawn, self.step, method="realistic", seed=seed + (number << 32))
        for profile, series in drawn.items():
            fine, means = series.to_numpy().reshape(-1, self.factor), self.drawn[profile].to_numpy()
            if profile in self.limits.index:
                headroom, is_peak = self.limits.loc[profile]
                margin = max(fine.max() - means.max(), 0)
                ceiling = np.abs(means).max() + headroom
                peak = means.max() + margin * roughness * rng.lognormal(0, _PEAK_SPREAD)
                if peak > ceiling or (is_peak and headroom <= _WITHIN_REACH * margin):
                    peak = ceiling
                fine = reshaped(fine, means, roughness, max(fine.min(), -ceiling), peak)
            detail[profile] = fine - means[:, None]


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
