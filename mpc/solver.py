"""A fast solver that is set up once and warm-started, with a second solver behind it."""

from collections.abc import Mapping

import clarabel
import daqp
import numpy as np
import osqp
from scipy import sparse

from .battery import Array
from .program import Program

# DAQP's matrices are dense. Within these sizes it is several times as fast as OSQP.
DENSE_UNKNOWNS, DENSE_ROWS = 300, 3000
_DAQP_INFINITY, _DAQP_SOLVED = 1e30, 1
# A fixed interval for adapting rho keeps results independent of the machine's speed.
_OSQP_SETTINGS = {
    "max_iter": 4000,
    "check_termination": 10,
    "adaptive_rho_interval": 40,
    "adaptive_rho_tolerance": 2,
    "verbose": False,
}


class SolverError(RuntimeError):
    """No plan was found. Nothing of the failed attempt may be applied.

    Examples:
        >>> from finestep.mpc import Battery, plan
        >>> try:
        ...     plan([5], [Battery(10, 3)], constraints=lambda terms: [terms.grid_kw <= 0])
        ... except SolverError:
        ...     print("An empty battery cannot cover the load.")
        An empty battery cannot cover the load.
    """


class Solver:
    def __init__(
        self, program: Program, tolerance: float, well_scaled: bool, nearly_linear: bool
    ) -> None:
        """A large programme that is `nearly_linear` goes straight to the second solver.

        OSQP would need thousands of iterations for it.
        """
        self.program = program
        rows, unknowns = program.rows.shape
        self._fast: _ActiveSet | _Splitting | None = None
        if unknowns <= DENSE_UNKNOWNS and rows <= DENSE_ROWS:
            self._fast = _ActiveSet(program)
        elif not nearly_linear:
            self._fast = _Splitting(program, tolerance, well_scaled)
        self._fallback: _InteriorPoint | None = None
        # While the fast solver keeps failing, it is skipped for ever more solves.
        self._skips = self._failures = 0

    def solve(self, inputs: Mapping[str, Array], advanced: bool) -> Array:
        """The solution. `advanced` says that the horizon has moved a step since the last one."""
        linear, lower, upper = self.program.evaluate(inputs)
        if (lower - upper).max() > 1e-9:
            raise SolverError("The constraints contradict each other. Loosen your own.")
        upper = np.maximum(lower, upper)  # OSQP ignores an update with crossed bounds
        if self._skips or self._fast is None:
            self._skips = max(self._skips - 1, 0)
        elif (solution := self._fast(linear, lower, upper, advanced)) is not None:
            self._failures = 0
            return solution
        else:
            self._skips, self._failures = min(4**self._failures - 1, 1000), self._failures + 1
        self._fallback = self._fallback or _InteriorPoint(self.program, upper)
        return self._fallback(linear, lower, upper)


class _ActiveSet:
    """DAQP, which starts from the constraints that were binding in the last solution."""

    def __init__(self, program: Program) -> None:
        self._rows = program.rows.toarray(order="C")
        quadratic = program.symmetric_quadratic.toarray(order="C")
        # The equalities' squares are the same for every solution. They add the curvature that
        # spares DAQP its proximal iterations.
        equalities = self._rows[program.equal]
        self._quadratic = quadratic + equalities.T @ equalities
        self._daqp: daqp.Model | None = None

    def __call__(self, linear: Array, lower: Array, upper: Array, advanced: bool) -> Array | None:
        upper = np.minimum(upper, _DAQP_INFINITY)
        if self._daqp is None:
            self._daqp = daqp.Model()
            status = self._daqp.setup(self._quadratic, linear, self._rows, upper, lower)[0]
        else:
            status = self._daqp.update(f=linear, bupper=upper, blower=lower)
        if status >= 0:
            solution, objective, status, _ = self._daqp.solve()
            if status == _DAQP_SOLVED and np.isfinite(objective):
                return np.asarray(solution)
        self._daqp = None
        return None


class _Splitting:
    """OSQP, which starts from the last solution, moved on by a step."""

    def __init__(self, program: Program, tolerance: float, well_scaled: bool) -> None:
        self._program = program
        self._settings = _OSQP_SETTINGS | {"eps_abs": tolerance, "eps_rel": tolerance}
        if well_scaled:  # OSQP's own scaling would undo the statement's
            # Small residuals then prove a good plan, and waiting for the gap triples the work.
            self._settings |= {"scaling": 0, "rho": 0.04, "check_dualgap": False}
        self._osqp: osqp.OSQP | None = None
        self._last: tuple[Array, Array] | None = None

    def __call__(self, linear: Array, lower: Array, upper: Array, advanced: bool) -> Array | None:
        program = self._program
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


class _InteriorPoint:
    """Clarabel, which is slower and copes with nearly linear programmes."""

    def __init__(self, program: Program, upper: Array) -> None:
        self._quadratic, self._closed = program.quadratic, np.isfinite(upper)
        self._rows = sparse.vstack([program.rows[self._closed], -program.rows], format="csc")
        self._solvers: dict[bool, clarabel.DefaultSolver] = {}  # by whether they refine

    def _solve(self, linear: Array, sides: Array, refine: bool) -> clarabel.DefaultSolution:
        if refine in self._solvers:  # setting up anew would add half to the time
            self._solvers[refine].update(q=linear, b=sides)
        else:
            settings = clarabel.DefaultSettings()
            settings.verbose, settings.max_threads, settings.presolve_enable = False, 1, False
            settings.iterative_refinement_enable = refine
            cones = [clarabel.NonnegativeConeT(len(sides))]
            self._solvers[refine] = clarabel.DefaultSolver(
                self._quadratic, linear, self._rows, sides, cones, settings
            )
        return self._solvers[refine].solve()

    def __call__(self, linear: Array, lower: Array, upper: Array) -> Array:
        sides = np.concatenate([upper[self._closed], -lower])
        # Refining each step's equations takes a third of the time, and is seldom needed.
        for refine in (False, True):
            result = self._solve(linear, sides, refine)
            # "Almost" is within 1e-4, and is all that a badly scaled problem can reach.
            almost = refine and result.status == clarabel.SolverStatus.AlmostSolved
            if almost or result.status == clarabel.SolverStatus.Solved:
                return np.array(result.x)
        raise SolverError(
            f"No battery plan was found ({result.status}). Check that constraints of your own "
            "can be met, and that powers are in kW and energies in kWh."
        )
