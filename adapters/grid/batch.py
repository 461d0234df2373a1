"""An AC power flow for thousands of states at once.

It is the implicit Z-bus method: from the voltages follow the loads' currents, and from those the
next voltages. The admittance matrix is the same for all states, so it is factorised once, and each
step of a substitution works on one node's row of all states.
"""

import numpy as np
from scipy import sparse
from scipy.linalg.blas import caxpy
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from finestep.resamplers.core import Array

from .network import FastFlow, Network

_TOLERANCE_PU = 1e-5  # of the last change. The error that is left is about twenty times less
_MOST_ITERATIONS = 12  # a state that needs more is near its limit, and goes to Newton's method


class BatchFlow(FastFlow):
    """Many times faster than `FastFlow` on large batches. Voltages are within 1e-5 pu of it.

    Powers are in pu of 1 MVA. Single precision suffices, as only the change from the voltages
    without any load is computed in it.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        count = len(network.node_kv)
        at_ends = _branch_admittances(network)
        touches = [_selection(nodes, count) for nodes in network.ends.T]
        admittance = touches[0].T @ at_ends[0] + touches[1].T @ at_ends[1]
        slacks = network.sources[:, 0].astype(int)
        islands = connected_components(touches[0].T @ touches[1], directed=False)[1]
        supplied = np.isin(islands, islands[slacks])
        free = np.setdiff1d(np.flatnonzero(supplied), slacks)

        # Pivots stay on the diagonal, so rows and columns share one order, and a tree has no fill.
        factors = splu(
            admittance[free][:, free].tocsc(),
            "MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )
        idle_pu = np.zeros(count, complex)
        idle_pu[slacks] = network.sources[:, 1] * np.exp(1j * network.sources[:, 2])
        idle_pu[free] = factors.solve(-(admittance @ idle_pu)[free])
        free = free[np.argsort(factors.perm_c)]

        pivots = factors.U.diagonal()
        self._forward = _steps(sparse.tril(factors.L, -1))
        self._backward = _steps(sparse.diags_array(1 / pivots) @ sparse.triu(factors.U, 1))[::-1]
        self._per_pivot = (1 / pivots).astype(np.complex64)[:, None]
        self._idle_pu = idle_pu[free].astype(np.complex64)[:, None]
        self._of_buses = _selection(network.nodes, count)[:, free].astype(np.float32)
        fixed_pu = np.where(supplied, np.abs(idle_pu), np.nan)
        fixed_pu[free] = 0
        self._fixed_pu = fixed_pu[network.nodes].astype(np.float32)[:, None]

        rated_pu = np.sqrt(3) * network.node_kv[network.ends] * network.rated_a / 1e3
        in_percent = sparse.diags_array(100 / rated_pu.T.ravel()) @ sparse.vstack(at_ends)
        self._idle_percent = (in_percent @ idle_pu).astype(np.complex64)[:, None]
        self._percent_per_pu = in_percent.tocsr()[:, free].astype(np.complex64)

    def solve_each(self, p_kw: Array, q_kvar: Array) -> tuple[Array, Array, Array]:
        feeding_pu = np.empty((len(self._idle_pu), len(p_kw)), np.complex64)  # conjugated
        feeding_pu.real = self._of_buses.T @ p_kw.T * -1e-3
        feeding_pu.imag = self._of_buses.T @ q_kvar.T * 1e-3
        with np.errstate(all="ignore"):  # a state without a solution may overflow
            change_pu, solved = self._iterate(feeding_pu)
            vm_pu = self._of_buses @ np.abs(self._idle_pu + change_pu) + self._fixed_pu
            at_ends = np.abs(self._percent_per_pu @ change_pu + self._idle_percent)
        vm_pu, loading_percent = vm_pu.T, np.maximum(*np.split(at_ends, 2)).T
        if not solved.all():
            hard = ~solved
            results = super().solve_each(p_kw[hard].astype(float), q_kvar[hard].astype(float))
            vm_pu[hard], loading_percent[hard], solved[hard] = results
        return vm_pu, loading_percent, solved

    def _iterate(self, feeding_pu: Array) -> tuple[Array, Array]:
        """The voltages' change (nodes, states) from those without load, and which have settled."""
        change_pu = self._substitute(feeding_pu * (1 / self._idle_pu.conj()))
        for _ in range(_MOST_ITERATIONS):
            before = change_pu
            current_pu = self._idle_pu + before
            current_pu *= np.abs(current_pu) ** -2  # 1 / conj(v), without a complex division
            current_pu *= feeding_pu
            change_pu = self._substitute(current_pu)
            before -= change_pu
            settled = np.abs(before).max(0, initial=0) < _TOLERANCE_PU
            if settled.all():
                break
        return change_pu, settled

    def _substitute(self, rows: Array) -> Array:
        """From currents to voltages, in place."""
        views, states = list(rows), rows.shape[1]
        for row, column, factor in self._forward:
            caxpy(views[column], views[row], states, factor)
        rows *= self._per_pivot
        for row, column, factor in self._backward:
            caxpy(views[column], views[row], states, factor)
        return rows


def _branch_admittances(network: Network) -> list[sparse.csr_array]:
    """For each end, (branches, nodes): the current that enters there, for voltages in pu."""
    base_ohm = network.node_kv[network.ends[:, 1]] ** 2
    series = base_ohm / (network.series_ohm @ [1, 1j])
    own = series + base_ohm * (network.shunt_s @ [1, 1j]) / 2
    ratio = network.ratio[:, 0] * np.exp(1j * network.ratio[:, 1])
    first, second = (_selection(nodes, len(network.node_kv)) for nodes in network.ends.T)
    pairs = [(own / np.abs(ratio) ** 2, -series / ratio.conj()), (-series / ratio, own)]
    return [sparse.diags_array(a) @ first + sparse.diags_array(b) @ second for a, b in pairs]


def _selection(nodes: Array, count: int) -> sparse.csr_array:
    """(len(nodes), count): a 1 at each row's node."""
    return sparse.eye_array(count, format="csr")[nodes]


def _steps(triangle: sparse.sparray) -> list[tuple[int, int, complex]]:
    """A triangular matrix's entries, negated, row after row."""
    entries = sparse.csr_array(triangle).tocoo()
    return list(zip(entries.row.tolist(), entries.col.tolist(), -entries.data, strict=True))
