"""From a cvxpy problem to a lean quadratic programme whose vectors are linear in its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from .battery import Array
from .cvxpy_internals import standard_form

# Substituting a sum couples all its terms, and the solver's work would grow with their square.
_LONGEST_SUM = 12


@dataclass(frozen=True)
class Program:
    """Minimise ½ xᵀ·quadratic·x + qᵀx with lower ≤ rows·x ≤ upper."""

    quadratic: sparse.csc_matrix  # its upper triangle, as OSQP and Clarabel take it
    rows: sparse.csc_matrix
    vectors: sparse.csr_matrix  # maps the inputs, and a final 1, to q, lower and upper
    equal: np.ndarray  # by row: whether it is an equality for all inputs
    input_slots: dict[str, slice]
    variable_slots: dict[int, slice]  # by cvxpy's id
    # Where each variable's and each row's counterpart of one step later is, for a warm start.
    later_x: np.ndarray
    later_y: np.ndarray

    @cached_property
    def symmetric_quadratic(self) -> sparse.csc_matrix:
        return self.quadratic + sparse.triu(self.quadratic, 1).T

    def evaluate(self, inputs: Mapping[str, Array]) -> tuple[Array, Array, Array]:
        """The vectors q, lower and upper for these inputs."""
        flat = np.ones(self.vectors.shape[1])
        for name, slot in self.input_slots.items():
            flat[slot] = inputs[name].ravel("F")
        values = self.vectors @ flat
        rows, count = self.rows.shape
        return values[:count], values[count : count + rows], values[count + rows :]

    def slope(self, inputs: Mapping[str, Array], solution: Array) -> Array:
        """Of the objective, at the solution."""
        return self.evaluate(inputs)[0] + self.symmetric_quadratic @ solution

    def read(self, solution: Array, variable: cp.Variable) -> Array:
        return solution[self.variable_slots[variable.id]].reshape(variable.shape, order="F")


def compile_problem(problem: cp.Problem, inputs: Mapping[str, cp.Parameter], steps: int) -> Program:
    """Take cvxpy's matrices once, and drop what cvxpy added only to reach its standard form."""
    used = {parameter.id for parameter in problem.parameters()}
    inputs = {name: parameter for name, parameter in inputs.items() if parameter.id in used}
    if (
        len(used) > len(inputs)
        or not problem.is_dpp()
        or not problem.is_qp()
        or problem.is_mixed_integer()
    ):
        raise ValueError(
            "A cost of your own must be convex and at most quadratic, and a constraint linear. "
            "Use plain numbers or `signals` in them, not cvxpy Parameters or integer variables."
        )
    form = standard_form(problem)
    matrix, offsets, equalities = form.matrix, form.offsets, form.equalities
    quadratic = form.quadratic

    starts = {v.id: form.variable_starts.get(v.id) for v in problem.variables()}
    own = np.zeros(matrix.shape[1], bool)
    for variable in problem.variables():
        if (start := starts[variable.id]) is not None:
            own[start : start + variable.size] = True
    kept_x, kept_rows, expand, shift = _eliminate(matrix, offsets, equalities, own)
    linear = expand.T @ (form.linear + quadratic @ shift)
    matrix = (matrix @ expand)[kept_rows]
    rows, lower, upper = _pair(matrix, offsets[kept_rows], kept_rows < equalities)

    position = np.cumsum(kept_x) - 1
    return Program(
        sparse.triu(expand.T @ quadratic @ expand, format="csc"),
        matrix[rows].tocsc(),
        sparse.vstack([linear, lower, upper], format="csr"),
        kept_rows[rows] < equalities,
        {name: _slot(form.parameter_starts[p.id], p.size) for name, p in inputs.items()},
        {
            v.id: _slot(position[start], v.size)
            for v in problem.variables()
            if (start := starts[v.id]) is not None
        },
        _later(form.variable_sizes, steps, np.flatnonzero(kept_x)),
        _later(form.constraint_sizes, steps, kept_rows[rows]),
    )


def _eliminate(matrix: Any, offsets: Any, equalities: int, own: np.ndarray) -> tuple[Any, ...]:
    """Substitute each helper variable that one equality defines and nothing else constrains.

    Returns the kept variables and rows, and x = expand·kept + shift·inputs.
    """
    by_column = matrix.tocsc()
    helpers = np.flatnonzero(~own & (np.diff(by_column.indptr) == 1))
    rows = by_column.indices[by_column.indptr[helpers]]
    alone = (rows < equalities) & (np.bincount(rows, minlength=1)[rows] == 1)
    alone &= np.diff(matrix.indptr)[rows] <= _LONGEST_SUM
    helpers, rows = helpers[alone], rows[alone]
    solve = sparse.csr_matrix(
        (-1 / by_column.data[by_column.indptr[helpers]], (helpers, rows)), matrix.shape[::-1]
    )
    kept = ~np.isin(np.arange(len(own)), helpers)
    expand = (sparse.identity(len(own), format="csr") + solve @ matrix)[:, kept]
    return kept, np.setdiff1d(np.arange(matrix.shape[0]), rows), expand, solve @ offsets


def _pair(matrix: Any, offsets: Any, equal: np.ndarray) -> tuple[np.ndarray, Any, Any]:
    """Join each pair of opposite inequalities into one row with two sides."""
    matrix.sort_indices()
    partner = np.where(equal, np.arange(len(equal)), -1)
    kept = []
    waiting: dict[tuple[bytes, bytes], int] = {}
    for row in range(len(equal)):
        span = slice(matrix.indptr[row], matrix.indptr[row + 1])
        columns, values = matrix.indices[span].tobytes(), matrix.data[span]
        if not equal[row] and (opposite := (columns, (-values).tobytes())) in waiting:
            partner[waiting.pop(opposite)] = row
            continue
        kept.append(row)
        if not equal[row]:
            waiting[columns, values.tobytes()] = row
    rows = np.array(kept)
    unbounded = sparse.csr_matrix(([np.inf], ([0], [offsets.shape[1] - 1])), (1, offsets.shape[1]))
    sides = sparse.vstack([sparse.diags(np.where(equal, -1.0, 1.0)) @ offsets, unbounded], "csr")
    return rows, -offsets[rows], sides[partner[rows]]


def _later(sizes: list[int], steps: int, kept: np.ndarray) -> np.ndarray:
    """For blocks of these sizes that are laid out step by step, each kept entry's successor."""
    later = []
    for start, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
        entries = np.arange(size)
        moved = entries + (size // steps if size % steps == 0 else 0)
        later.append(start + np.where(moved < size, moved, entries))
    successors = np.concatenate(later)[kept]
    return np.searchsorted(kept, np.where(np.isin(successors, kept), successors, kept))


def _slot(start: int, size: int) -> slice:
    return slice(start, start + size)
