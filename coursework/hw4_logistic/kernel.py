"""Exercise 3: logistic regression with a Gaussian kernel.

K[m, n]   exp(-|x_m - x_n|**2 / h)
z         K @ alpha
J         mean(log(1 + exp(z)) - y*z) + lam * alpha @ K @ alpha
"""

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from ..regression_models.descent import row_blocks
from ..regression_models.objectives import sigmoid
from . import _newton, _programs

BLOCK = 2**16  # how many differences to hold at once, so that they stay in the cache


def kernel_matrix(X: ArrayLike, Z: ArrayLike, h: float = 1.0) -> Array:
    """Return the matrix of exp(-|x - z|**2 / h): a row for each x in X, a column for each z."""
    X, Z = _checks.points(X, "X", Z, "Z")
    h, K, Z_columns = _checks.number(h, "h", above=0), np.empty((len(X), len(Z))), Z.T.copy()
    with np.errstate(over="ignore", under="ignore"):  # either way, the entry is 0
        for rows in row_blocks((len(X), Z.size), BLOCK, at_least=1):
            # Subtract first: |x|**2 - 2*x@z + |z|**2 cancels for points far from the origin.
            differences = X[rows, :, None] - Z_columns
            block = np.einsum("mdn,mdn->mn", differences, differences, out=K[rows])
            block /= -h
            np.exp(block, out=block)
    return K


def fit_kernel_logistic(K: ArrayLike, y: ArrayLike, lam: float, solver: str = "newton") -> Array:
    """Return the alpha that minimises J, for any kernel matrix K and labels y in [0, 1].

    Where K is singular, many alphas give the same z. This one is (y - sigmoid(z)) / (2*lam*n).
    The solver is "newton" or "cvxpy". Raises ConvergenceError where it cannot reach the minimum.
    """
    K, y = _checks.labelled(K, y, "K")
    lam = _checks.number(lam, "lam", above=0)
    _programs.check_solver(solver)
    _check_kernel(K)

    if solver == "newton":
        return _newton.minimise(K, y, lam, kernel=True)

    # CVXPY leaves arbitrary the part of alpha that K cannot see. Recomputing all of alpha from
    # z would magnify the solver's error by 1/ridge, so correct that part alone: as 1/4 bounds
    # the loss's curvature, this step cannot raise J.
    alpha = _programs.minimise(K, y, lam, kernel=True)
    ridge = 2 * lam * len(y)
    residual = sigmoid(K @ alpha) - y + ridge * alpha
    return alpha - np.linalg.solve(K / 4 + ridge * np.eye(len(y)), residual)


def kernel_scores(X_new: ArrayLike, X: ArrayLike, alpha: ArrayLike, h: float = 1.0) -> Array:
    """Return the log-odds of class 1 for each row of X_new, given the X and h of the fit."""
    X_new, X = _checks.points(X_new, "X_new", X, "X")
    X, alpha = _checks.samples(X, alpha, y_name="alpha")
    blocks = row_blocks((len(X_new), len(X)), 16 * BLOCK, at_least=1)  # K may not fit whole
    return np.concatenate([kernel_matrix(X_new[rows], X, h) @ alpha for rows in blocks])


def predict_kernel_proba(X_new: ArrayLike, X: ArrayLike, alpha: ArrayLike, h: float = 1.0) -> Array:
    """Return the probability of class 1 for each row of X_new, given the X and h of the fit."""
    return sigmoid(kernel_scores(X_new, X, alpha, h))


def _check_kernel(K: Array) -> None:
    """Refuse a matrix for which J has no minimum, allowing for float32's rounding."""
    if K.shape[0] != K.shape[1]:
        raise ValueError(f"K must be square, got shape {K.shape}")
    slack = 1e-6 * abs(K.diagonal()).max() + np.finfo(float).tiny
    work = K - K.T
    if work.max() > slack:
        raise ValueError("K must be symmetric: build it with kernel_matrix(X, X, h)")
    work[:] = K
    work.flat[:: len(K) + 1] += slack * np.sqrt(len(K))
    try:
        np.linalg.cholesky(work.T)  # LAPACK's order, which spares it a transposition
    except np.linalg.LinAlgError:
        raise ValueError("K must be positive semidefinite, as a kernel matrix is") from None
