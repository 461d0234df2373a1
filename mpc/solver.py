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
            # Small residuals then prove a good plan, and waiting for the gap triples the work.
            self._settings |= {"scaling": 0, "rho": 0.04, "check_dualgap": False}
        self._osqp: osqp.OSQP | None = None
        self._last: tuple[Array, Array] | None = None
        self._exact: _Exact | None = None
        self._rest = self._failures = 0  # OSQP sits out ever more solves while it keeps failing

    def solve(self, inputs: Mapping[str, Array], advanced: bool) -> Array:
        """The solution. `advanced` says that the horizon has moved a step since the last one."""
        program = self.program
        linear, lower, upper = program.evaluate(inputs)
        if (lower > upper + 1e-9).any():
            raise SolverError("The constraints contradict each other. Loosen your own.")
        upper = np.maximum(lower, upper)  # OSQP ignores an update with crossed bounds
        if self._rest:
            self._rest -= 1
        elif (solution := self._iterate(linear, lower, upper, advanced)) is not None:
            self._failures = 0
            return solution
        else:
            self._rest, self._failures = min(4**self._failures - 1, 1000), self._failures + 1
        self._exact = self._exact or _Exact(program, upper)
        return self._exact(linear, lower, upper)

    def _iterate(self, linear: Array, lower: Array, upper: Array, advanced: bool) -> Array | None:
        program = self.program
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
        return None


class _Exact:
    """An interior-point method, which is slower and copes with nearly linear programmes."""

    def __init__(self, program: Program, upper: Array) -> None:
        self._quadratic, self._closed = program.quadratic, np.isfinite(upper)
        self._rows = sparse.vstack([program.rows[self._closed], -program.rows], format="csc")
        self._settings = clarabel.DefaultSettings()
        self._settings.verbose, self._settings.max_threads = False, 1

    def __call__(self, linear: Array, lower: Array, upper: Array) -> Array:
        sides = np.concatenate([upper[self._closed], -lower])
        cones = [clarabel.NonnegativeConeT(len(sides))]
        # Refining each step's equations takes a third of the time, and is seldom needed.
        for refine in (False, True):
            self._settings.iterative_refinement_enable = refine
            result = clarabel.DefaultSolver(
                self._quadratic, linear, self._rows, sides, cones, self._settings
            ).solve()
            # "Almost" is within 1e-4, and is all that a badly scaled problem can reach.
            almost = refine and result.status == clarabel.SolverStatus.AlmostSolved
            if almost or result.status == clarabel.SolverStatus.Solved:
                return np.array(result.x)
        raise SolverError(
            f"No battery plan was found ({result.status}). Check that constraints of your own "
            "can be met, and that powers are in kW and energies in kWh."
        )
