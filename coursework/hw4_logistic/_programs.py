"""The assignment's two CVXPY programs. CVXPY is imported only when one is solved."""

import warnings
from contextlib import suppress

import numpy as np

from .._checks import Array
from .._cli import require_extra
from ..regression_models.objectives import sigmoid
from ._newton import ConvergenceError

SOLVERS = ("newton", "cvxpy")


def check_solver(solver: str) -> None:
    """Require one of the names in SOLVERS."""
    if solver not in SOLVERS:
        raise ValueError(f"solver must be 'newton' or 'cvxpy', got {solver!r}")


def minimise(A: Array, y: Array, lam: float, *, kernel: bool) -> Array:
    """Return a minimiser of the objective that _newton.minimise has for the same arguments."""
    require_extra("cvxpy")
    import cvxpy as cp

    x = cp.Variable(A.shape[1])
    z = A @ x
    log_likelihood = y @ z - cp.sum(cp.logistic(z))  # cp.logistic(z) is log(e**0 + e**z)
    # Without psd_wrap, rounding can make CVXPY refuse a kernel matrix with a repeated point.
    penalty = cp.quad_form(x, cp.psd_wrap(A)) if kernel else cp.sum_squares(x)
    problem = cp.Problem(cp.Minimize(-log_likelihood / len(y) + lam * penalty))
    with warnings.catch_warnings(), suppress(cp.SolverError):  # both are read from the status
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        # Clarabel's own regularisation, 1e-8 by default, would rival a small lam.
        problem.solve(solver=cp.CLARABEL, static_regularization_constant=1e-12)
    status = problem.status or cp.SOLVER_ERROR  # a SolverError leaves it None
    # CVXPY calls some sound answers inaccurate, so those get a second look.
    if status == cp.OPTIMAL or (
        status == cp.OPTIMAL_INACCURATE and _is_near_minimum(x.value, A, y, lam, kernel)
    ):
        return np.asarray(x.value, np.float64)
    raise ConvergenceError(
        f"CVXPY did not converge with lam={lam} ({status}): raise lam or use the newton solver"
    )


def _is_near_minimum(x: Array, A: Array, y: Array, lam: float, kernel: bool) -> bool:
    """Tell whether J is within 1e-6 of its minimum, which is at most |gradient|**2/(4*lam) away."""
    error = (sigmoid(A @ x) - y) / len(y)
    gradient = (error if kernel else error @ A) + 2 * lam * x
    return bool(gradient @ (A @ gradient if kernel else gradient) <= 4 * lam * 1e-6)
