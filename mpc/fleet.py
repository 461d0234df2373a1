"""Batteries of one shape, planned as one."""

from collections.abc import Sequence

import numpy as np

from .battery import Array, Battery


class Fleet:
    """Pools the batteries whose hours of storage are within `tolerance` of each other.

    Those of a pool start equally full and share its power by capacity, so they stay equally
    full. A pool has only the power that its slowest member can follow. Where members are exactly
    alike, the plan for the pools is the plan for the batteries. None keeps them all apart.
    """

    def __init__(self, batteries: Sequence[Battery], tolerance: float | None) -> None:
        capacity_kwh = np.array([battery.capacity_kwh for battery in batteries])
        hours = capacity_kwh / [battery.power_kw for battery in batteries]
        levels = np.array([[b.stored_kwh, b.min_kwh, b.top_kwh] for b in batteries])
        shapes = np.c_[levels / capacity_kwh[:, None], [b.efficiency for b in batteries]]
        self._pool = np.full(len(batteries), -1)
        self.pools: list[Battery] = []
        for first in np.argsort(hours, kind="stable"):
            if self._pool[first] >= 0:
                continue
            members = np.arange(len(hours)) == first
            if tolerance is not None:
                members = (self._pool < 0) & (hours <= hours[first] * (1 + tolerance))
                members &= (np.abs(shapes - shapes[first]) < 1e-9).all(axis=1)
            self._pool[members] = len(self.pools)
            size_kwh, (stored, low, top, efficiency) = capacity_kwh[members].sum(), shapes[first]
            power_kw = size_kwh / hours[members].max()
            self.pools.append(
                Battery(
                    size_kwh,
                    power_kw,
                    stored * size_kwh,
                    low * size_kwh,
                    efficiency,
                    top * size_kwh,
                )
            )
        self.power_kw = sum(pool.power_kw for pool in self.pools)
        self._capacity_kwh = np.array([pool.capacity_kwh for pool in self.pools])
        self._share = capacity_kwh / self._capacity_kwh[self._pool]

    def pooled(self, stored_kwh: Array) -> Array:
        return np.minimum(np.bincount(self._pool, stored_kwh), self._capacity_kwh)

    def shared(self, power_kw: Array) -> Array:
        """Each battery's part of its pool's power."""
        return power_kw[self._pool] * self._share
