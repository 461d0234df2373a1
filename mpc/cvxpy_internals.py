"""All that finestep takes from cvxpy's undocumented parts: how parameters enter its matrices.

The documented `get_problem_data` gives the matrices for one value of the parameters, and a call
of it takes longer than a solve. `setup.cfg` admits only the releases on which `tests/mpc` passes,
which holds the plans against those of `Problem.solve`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class StandardForm:
    """Minimise ½ xᵀ·quadratic·x + (linear·p)ᵀx, where p holds all parameters and a final 1.

    The first `equalities` rows of matrix·x + offsets·p are 0, and the others are at least 0.
    """

    quadratic: sparse.csr_matrix
    linear: sparse.csr_matrix
    matrix: sparse.csr_matrix
    offsets: sparse.csr_matrix
    equalities: int
    variable_starts: Mapping[int, int]  # in x, by cvxpy's id
    parameter_starts: Mapping[int, int]  # in p
    variable_sizes: list[int]  # in the order of x
    constraint_sizes: list[int]  # in the order of the rows


def standard_form(problem: cp.Problem) -> StandardForm:
    """Of a quadratic programme that follows cvxpy's rules for parameters (DPP)."""
    for parameter in problem.parameters():
        parameter.value = np.zeros(parameter.shape)
    data = problem.get_problem_data(cp.OSQP, enforce_dpp=True)[0]
    tensors = data[cp.settings.PARAM_PROB]
    count, equalities = data["n_var"], data["n_eq"]
    height = equalities + data["n_ineq"]

    # A row of this tensor is one entry of the constraints' matrix, or of their last column.
    entries = sparse.coo_matrix(tensors.A)
    column, row = np.divmod(entries.row, height)
    left = column < count
    curved = () if tensors.P is None else sparse.coo_matrix(tensors.P).col
    if (np.r_[entries.col[left], curved] != entries.shape[1] - 1).any():
        raise ValueError("A cost or constraint of your own may not multiply two of the terms.")
    matrix = sparse.csr_matrix((entries.data[left], (row[left], column[left])), (height, count))
    offsets = sparse.csr_matrix(
        (entries.data[~left], (row[~left], entries.col[~left])), (height, entries.shape[1])
    )
    starts = tensors.var_id_to_col
    return StandardForm(
        sparse.csr_matrix(data.get("P", (count, count))),
        sparse.csr_matrix(tensors.q)[:count],
        matrix,
        offsets,
        equalities,
        starts,
        tensors.param_id_to_col,
        [variable.size for variable in sorted(tensors.variables, key=lambda v: starts[v.id])],
        [constraint.size for constraint in tensors.constraints],
    )
