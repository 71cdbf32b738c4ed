"""Exercise 2(b): logistic regression with a penalty on every coefficient.

theta   the weights in the order of X's columns, then the intercept
z       X @ theta[:-1] + theta[-1]
J       mean(log(1 + exp(z)) - y*z) + lam * theta @ theta
"""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from ..regression_models.objectives import sigmoid
from . import _newton, _programs


def fit_logistic(X: ArrayLike, y: ArrayLike, lam: float, solver: str = "newton") -> Array:
    """Return the theta that minimises J, for X of shape (n, d) and labels y in [0, 1].

    The solver is "newton" or "cvxpy". Raises ConvergenceError where it cannot reach the
    minimum, and where lam = 0 leaves no single one.
    """
    X, y = _checks.labelled(X, y)
    lam = _checks.number(lam, "lam", least=0)
    _programs.check_solver(solver)
    if abs(X).max() > 1e150:
        raise ValueError("X holds values whose squares would overflow: rescale the data")

    A = np.column_stack([X, np.ones(len(X))])
    if solver == "newton":
        return _fit_newton(A, y, lam)
    if lam == 0:
        _fit_newton(A, y, lam)  # raises on separable classes, which CVXPY would call solved
    return _programs.minimise(A, y, lam, kernel=False)


def linear_scores(X_new: ArrayLike, theta: ArrayLike) -> Array:
    """Return z, the log-odds of class 1, for each row of X_new."""
    X_new = _checks.array(X_new, "X_new", 2)
    theta = _checks.weights(theta, X_new, "X_new")
    return X_new @ theta[:-1] + theta[-1]


def predict_proba(X_new: ArrayLike, theta: ArrayLike) -> Array:
    """Return the probability of class 1 for each row of X_new."""
    return sigmoid(linear_scores(X_new, theta))


def _fit_newton(A: Array, y: Array, lam: float) -> Array:
    # Rotating theta leaves the penalty as it is. Along these axes the Hessian survives
    # rounding, even for unlike units, nearly collinear columns or points far from the origin.
    R = np.asarray(np.linalg.qr(A, mode="r"))
    order = np.argsort(-abs(R).max(axis=0))  # or a large column's rounding swamps a small one
    axes = np.linalg.qr(np.linalg.qr(R[:, order])[1].T)[0][np.argsort(order)].T
    rotated = (axes @ A.T).T  # each column contiguous, which the solver's products prefer
    if lam > 0:
        return _newton.minimise(rotated, y, lam, kernel=False) @ axes

    with suppress(_newton.ConvergenceError):
        theta = _newton.minimise(rotated, y, lam, kernel=False) @ axes
        # Where classes touch but do not overlap, rounding can halt a theta that should still
        # be growing. At a true minimum, the points left in doubt pin down every coefficient.
        in_doubt = A[abs(A @ theta) < 25]
        if np.linalg.matrix_rank(in_doubt / abs(A).max(axis=0).clip(1e-300)) == len(theta):
            return theta
    raise _newton.ConvergenceError(
        "the fit cannot converge with lam=0, as the classes are separable or the columns of X "
        "are collinear: use a lam above 0"
    )
