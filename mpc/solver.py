"""OSQP, set up once and warm-started, with a second solver behind it."""

from collections.abc import Mapping

import clarabel
import numpy as np
import osqp
from scipy import sparse

from .battery import Array
from .program import Program

# A fixed interval for adapting rho keeps results independent of the machine's speed.
SETTINGS = {
    "max_iter": 4000,
    "check_termination": 10,
    "adaptive_rho_interval": 40,
    "adaptive_rho_tolerance": 2,
    "verbose": False,
}


class SolverError(RuntimeError):
    """No plan was found. Nothing of the failed attempt may be applied."""


class Solver:
    def __init__(self, program: Program, tolerance: float, well_scaled: bool) -> None:
        self.program = program
        self._settings = SETTINGS | {"eps_abs": tolerance, "eps_rel": tolerance}
        if well_scaled:  # OSQP's own scaling would undo the statement's
            self._settings |= {"scaling": 0, "rho": 0.04}
        self._osqp: osqp.OSQP | None = None
        self._last: tuple[Array, Array] | None = None

    def solve(self, inputs: Mapping[str, Array], advanced: bool) -> Array:
        """The solution. `advanced` says that the horizon has moved a step since the last one."""
        program = self.program
        linear, lower, upper = program.evaluate(inputs)
        if (lower > upper + 1e-9).any():
            raise SolverError("The constraints contradict each other. Loosen your own.")
        upper = np.maximum(lower, upper)  # OSQP ignores an update with crossed bounds
        if self._osqp is None:
            self._osqp = osqp.OSQP()
            self._osqp.setup(
                program.quadratic, linear, program.rows, lower, upper, **self._settings
            )
        else:
            self._osqp.update(q=linear, l=lower, u=upper)
        if advanced and self._last is not None:
            x, y = self._last
            self._osqp.warm_start(x[program.later_x], y[program.later_y])
        result = self._osqp.solve(raise_error=False)
        if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:  # OSQP catches Ctrl-C itself
            raise KeyboardInterrupt
        if result.info.status_val == osqp.SolverStatus.OSQP_SOLVED and np.isfinite(result.x).all():
            self._last = result.x.copy(), result.y.copy()
            return self._last[0]
        self._osqp = self._last = None
        return solve_exactly(program, linear, lower, upper)


def solve_exactly(program: Program, linear: Array, lower: Array, upper: Array) -> Array:
    """By an interior-point method, which is slower and copes with nearly linear programmes."""
    closed = np.isfinite(upper)
    rows = sparse.vstack([program.rows[closed], -program.rows], format="csc")
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    result = clarabel.DefaultSolver(
        program.quadratic,
        linear,
        rows,
        np.concatenate([upper[closed], -lower]),
        [clarabel.NonnegativeConeT(rows.shape[0])],
        settings,
    ).solve()
    if result.status != clarabel.SolverStatus.Solved:
        raise SolverError(
            f"No battery plan was found ({result.status}). Check that constraints of your own "
            "can be met, and that powers are in kW and energies in kWh."
        )
    return np.array(result.x)
