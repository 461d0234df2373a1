"""One year of AC power flows, reduced batch by batch to what the study keeps of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from finestep.resamplers.core import Array, track

from ..grid.batch import BatchFlow
from ..grid.kinds import KINDS
from ..grid.network import Network
from ..grid.profiles import CONSTANT
from .grid import Grid
from .parts import LOADING

_BATCH_STATES = 1024
_SLOW_BATCH_STATES = 32  # for pandapower, so that progress shows
_CURVE_H = 100  # the worst hours that a duration curve shows
_CURVE_POINTS = 40


@dataclass(frozen=True)
class Year:
    """By live row of `Grid.watched`. A stress is a figure times its sign: higher is worse."""

    worst: Array  # the highest stress of the solved states; NaN if there is none
    worst_state: Array
    violation_h: Array
    curve: Array  # (watched, points): the stress that is reached for each of `Solver.curve_h`
    solved: Array  # by state


class Solver:
    """The power flows of one grid. Use a new one for each year, as tap changers keep their place.

    Args:
        grid: The grid.
        fine_h: The study's fine step, and `span_h` the time that it covers, for duration curves.
    """

    def __init__(self, grid: Grid, fine_h: float, span_h: float) -> None:
        network, watched = grid.network, grid.watched
        self._flow = BatchFlow(network) if isinstance(network, Network) else network.power_flow()
        self._batch = _SLOW_BATCH_STATES if grid.is_slow else _BATCH_STATES
        branches = np.flatnonzero(watched.figure == LOADING)
        solved_branches = network.rows if isinstance(network, Network) else branches
        # A branch that pandapower has switched off with its bus carries nothing.
        places = pd.Index(solved_branches).get_indexer(branches[watched.live[branches]])
        self._branches, self._switched_off = places, places < 0
        self._buses = watched.live[len(branches) :].to_numpy()[: len(network.buses)]
        self._limits = (watched.sign * watched.limit)[watched.live].to_numpy()[:, None]
        self.curve_h = curve_hours(fine_h, span_h)

        self._all = _by_bus(grid, grid.powers)
        self._by_kind = {
            kind: _by_bus(grid, grid.powers[grid.powers.kind == kind]) for kind in kinds_of(grid)
        }

    def year(self, factors: Array, step_h: float, title: str | None = None) -> Year:
        """Solve each of `factors` (profiles, states). With a `title`, progress is shown."""
        count, watched = factors.shape[1], len(self._limits)
        ranks = np.ceil(self.curve_h / step_h - 1e-9).astype(int).clip(1, count)
        highest = np.full((watched, ranks[-1]), -np.inf, np.float32)
        worst, worst_state = np.full(watched, -np.inf), np.zeros(watched, int)
        violations, solved = np.zeros(watched, int), np.empty(count, bool)
        starts = range(0, count, self._batch)
        for start in track(starts, title or "", len(starts), show=bool(title), logged=True):
            part = slice(start, start + self._batch)
            stress, solved[part] = self._stress(self._all @ factors[:, part].astype(np.float32))
            tops = stress.max(1)
            worse = tops > worst
            worst[worse], worst_state[worse] = tops[worse], start + stress[worse].argmax(1)
            violations += (stress > self._limits.astype(np.float32)).sum(1)
            rows = tops > highest[:, 0]  # the lowest of each row's highest stands first
            both = np.hstack([highest[rows], stress[rows]])
            highest[rows] = np.partition(both, -ranks[-1], axis=1)[:, -ranks[-1] :]
        curve = np.sort(highest, axis=1)[:, -ranks]
        violation_h = np.where(np.isinf(worst), np.nan, violations * step_h)
        return Year(_finite(worst), worst_state, violation_h, _finite(curve), solved)

    def shares(self, year: Year, fine: Array, coarse: Array) -> Array:
        """(kinds, watched): each kind's share in what fine detail adds to the worst stress.

        The worst moment is solved again with all profiles held, and with one kind's detail at a
        time. A kind that relieves it has no share.
        """
        states, place = np.unique(year.worst_state, return_inverse=True)
        held = coarse[:, states // (fine.shape[1] // coarse.shape[1])]
        detail, base = fine[:, states] - held, self._all @ held

        def stress_with(added: Array | float) -> Array:
            powers, size = base + added, self._batch
            own = np.empty(len(place))
            for start in range(0, len(states), size):
                rows = np.flatnonzero((start <= place) & (place < start + size))
                stress = self._stress(powers[:, start : start + size])[0]
                own[rows] = stress[rows, place[rows] - start]
            return _finite(own)

        without = stress_with(0.0)
        rises = [stress_with(by_bus @ detail) - without for by_bus in self._by_kind.values()]
        added = np.nan_to_num(np.reshape(rises, (-1, len(place)))).clip(0)
        return added / np.maximum(added.sum(0), 1e-30)

    def _stress(self, powers: Array) -> tuple[Array, Array]:
        """(watched, states), -inf where a state has no solution; and which states have one."""
        p_kw, q_kvar = np.split(powers, 2)
        vm_pu, loading_percent, solved = self._flow.solve_each(p_kw.T, q_kvar.T)
        loading_percent, vm_pu = loading_percent.T[self._branches], vm_pu.T[self._buses]
        loading_percent[self._switched_off] = 0
        stress = np.vstack([loading_percent, vm_pu, -vm_pu], dtype=np.float32)
        stress[np.isnan(stress)] = -np.inf
        stress[:, ~solved] = -np.inf
        return stress, solved


def curve_hours(fine_h: float, span_h: float) -> Array:
    """The durations at which a curve is kept: each of the first steps, and then ever fewer."""
    steps = np.geomspace(1, max(min(_CURVE_H, span_h) / fine_h, 1), _CURVE_POINTS)
    return np.unique(steps.round()) * fine_h


def kinds_of(grid: Grid) -> list[str]:
    """The kinds of element that can add fine detail."""
    present = set(grid.powers.kind[grid.powers.profile != CONSTANT])
    return [kind for kind in KINDS if kind in present]


def _by_bus(grid: Grid, powers: pd.DataFrame) -> sparse.csr_array:
    """(each bus's kW and then its kvar, profiles): what `powers` take where a profile is 1."""
    buses = pd.Index(grid.network.buses)
    where = buses.get_indexer(powers.bus), grid.profiles.columns.get_indexer(powers.profile)
    shape = len(buses), grid.profiles.shape[1]
    parts = [sparse.csr_array((powers[key], where), shape) for key in ("p_kw", "q_kvar")]
    by_bus = sparse.vstack(parts, "csr", np.float32)
    by_bus.eliminate_zeros()
    return by_bus


def _finite(stress: Array) -> Array:
    return np.where(np.isinf(stress), np.nan, stress)
