"""What both power flows have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from finestep.resamplers import InputError
from finestep.resamplers.core import Array

FIGURES = ["vm_min_pu", "vm_max_pu", "transformer_percent", "line_percent"]
_BATCH_VALUES = 200_000  # states times buses that are solved at once, which bounds the memory


@dataclass(frozen=True)
class Flow:
    vm_pu: Array  # (states, buses); NaN where a bus has no supply
    loading_percent: Array  # (states, branches), by current
    forward: Array  # (states, branches): whether active power enters at the first, or upper, end


class PowerFlow:
    """An AC power flow for any net consumption at the buses."""

    fed: Array  # by bus: whether an external grid gives its voltage
    is_transformer: Array  # by branch

    def solve(self, p_kw: Array, q_kvar: Array) -> Flow:
        """The flow for each row of (states, buses)."""
        # To power-grid-model, NaN means "as before".
        if not np.isfinite(p_kw + q_kvar).all():
            raise InputError("A power on the grid is NaN or infinite. Fill its gaps first.")
        if (flow := self._attempt(p_kw, q_kvar)) is None:
            raise InputError(
                f"The power flow does not converge, with up to {np.abs(p_kw).max():.4g} kW at one "
                "bus. Check that powers are in kW, and that the grid can carry them."
            )
        return flow

    def solve_each(self, p_kw: Array, q_kvar: Array) -> tuple[Array, Array, Array]:
        """As `solve`, but a state without a solution is NaN, and does not stop the others.

        Returns:
            A `Flow`'s `vm_pu` and `loading_percent`, and whether each state was solved.
        """
        vm_pu = np.full(p_kw.shape, np.nan)
        loading_percent = np.full((len(p_kw), len(self.is_transformer)), np.nan)
        solved = np.zeros(len(p_kw), bool)
        for state in range(len(p_kw)):
            if flow := self._attempt(p_kw[[state]], q_kvar[[state]]):
                vm_pu[state], loading_percent[state] = flow.vm_pu[0], flow.loading_percent[0]
                solved[state] = True
        return vm_pu, loading_percent, solved

    def _attempt(self, p_kw: Array, q_kvar: Array) -> Flow | None:
        raise NotImplementedError

    def batches(self, factors: Array, p_kw: Array, q_kvar: Array) -> Iterator[Flow]:
        """The flows where loads of (loads, buses) follow `factors` of (states, loads)."""
        size = max(_BATCH_VALUES // p_kw.shape[1], 1)
        for start in range(0, len(factors), size):
            part = factors[start : start + size]
            yield self.solve(part @ p_kw, part @ q_kvar)

    def figures(self, flow: Flow) -> Array:
        """(states, FIGURES): the extremes over the grid."""
        voltages, loading = flow.vm_pu[:, ~self.fed], flow.loading_percent
        return np.column_stack(
            [
                np.fmin.reduce(voltages, 1),
                np.fmax.reduce(voltages, 1),
                np.fmax.reduce(loading[:, self.is_transformer], 1, initial=0),
                np.fmax.reduce(loading[:, ~self.is_transformer], 1, initial=0),
            ]
        )
