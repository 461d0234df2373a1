"""Batteries of one shape, planned as one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .battery import Array, Battery

_WIDENING = 1.2  # of the tolerance, until the pools are few enough


class Fleet:
    """Pools the batteries whose hours of storage are within `tolerance` of each other.

    Those of a pool start equally full and share its power by capacity, so they stay equally
    full. A pool has only the power that its slowest member can follow. Where members are exactly
    alike, the plan for the pools is the plan for the batteries.

    Batteries of different `zones` stay apart. The tolerance widens until there are at most
    `most_pools`, or until only zones, limits of charge and losses part them.
    """

    def __init__(
        self,
        batteries: Sequence[Battery],
        tolerance: float,
        zones: ArrayLike = 0,
        most_pools: float = math.inf,
    ) -> None:
        capacity_kwh = np.array([battery.capacity_kwh for battery in batteries])
        hours = capacity_kwh / [battery.power_kw for battery in batteries]
        levels = np.array([[b.stored_kwh, b.min_kwh, b.top_kwh] for b in batteries])
        shapes = np.c_[levels / capacity_kwh[:, None], [b.efficiency for b in batteries]]
        traits = np.c_[shapes, np.broadcast_to(zones, len(batteries))]
        self._pool = _pools(hours, traits, tolerance)
        while self._pool.max() + 1 > most_pools and 1 + tolerance < hours.max() / hours.min():
            tolerance = max(tolerance * _WIDENING, 1e-3)
            self._pool = _pools(hours, traits, tolerance)

        self.pools: list[Battery] = []
        for members in self._pool == np.unique(self._pool)[:, None]:
            size_kwh = capacity_kwh[members].sum()
            stored, low, top, efficiency = shapes[members][0]
            self.pools.append(
                Battery(
                    capacity_kwh=size_kwh,
                    power_kw=size_kwh / hours[members].max(),
                    stored_kwh=stored * size_kwh,
                    min_kwh=low * size_kwh,
                    efficiency=efficiency,
                    max_kwh=top * size_kwh,
                )
            )
        self.power_kw = sum(pool.power_kw for pool in self.pools)
        self._capacity_kwh = np.array([pool.capacity_kwh for pool in self.pools])
        self._share = capacity_kwh / self._capacity_kwh[self._pool]

    def pooled(self, stored_kwh: Array) -> Array:
        return np.minimum(np.bincount(self._pool, stored_kwh), self._capacity_kwh)

    def shared(self, power_kw: Array) -> Array:
        """Each battery's part of its pool's power, of (pools,) or of (pools, steps)."""
        return (power_kw[self._pool].T * self._share).T


def _pools(hours: Array, traits: Array, tolerance: float) -> np.ndarray:
    """Each battery's pool. Its members have the same traits, and nearly the same hours."""
    pool = np.full(len(hours), -1)
    for first in np.argsort(hours, kind="stable"):
        if pool[first] < 0:
            members = (pool < 0) & (hours <= hours[first] * (1 + tolerance))
            members &= (np.abs(traits - traits[first]) < 1e-9).all(axis=1)
            pool[members] = pool.max() + 1
    return pool
