"""When to charge and when to discharge, where negative prices pay for losing energy."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from .battery import Array
from .program import Program

# A limit on nodes, unlike one on time, gives the same plan on any machine.
_HIGHS_SETTINGS = {"mip_rel_gap": 0.01, "node_limit": 20}


def best_directions(
    program: Program, inputs: Mapping[str, Array], slope: Array, open_steps: np.ndarray
) -> np.ndarray | None:
    """Whether each battery may charge in each step, by HiGHS. None if that finds no plan.

    The statement's inputs `may_charge` and `may_discharge` become z and 1 - z, where z is 0 or 1
    in the `open_steps` of (batteries, steps). HiGHS takes no quadratic term beside whole numbers,
    so the objective is the linear one with this `slope`.
    """
    shape = open_steps.shape
    only_discharging = {"may_charge": np.zeros(shape), "may_discharge": np.ones(shape)}
    _, lower, upper = program.evaluate({**inputs, **only_discharging})
    charging, discharging = (
        program.vectors[len(slope) :, program.input_slots[name]] for name in only_discharging
    )
    by_z = charging - discharging
    above_lower = sparse.hstack([program.rows, -by_z[: len(lower)]])
    below_upper = sparse.hstack([program.rows, -by_z[len(lower) :]])
    free = np.full(len(slope), np.inf)
    zeros, ones = np.zeros(open_steps.size), np.ones(open_steps.size)
    result = milp(
        np.r_[slope, zeros],
        integrality=np.r_[np.zeros(len(slope)), open_steps.ravel("F")],
        bounds=Bounds(np.r_[-free, zeros], np.r_[free, ones]),
        constraints=[
            LinearConstraint(above_lower, lb=lower),
            LinearConstraint(below_upper, ub=upper),
        ],
        options=dict(_HIGHS_SETTINGS),
    )
    return None if result.x is None else result.x[len(slope) :].reshape(shape, order="F") > 0.5
