"""One damped Newton solver for the linear and the kernel fit.

With scores z = A @ x, probabilities p = sigmoid(z), W = diag(p*(1 - p)) and
ridge = 2*lam*n, both minimise the summed cross-entropy plus ridge/2 times a penalty:

              penalty      zero at the minimum        its Jacobian
    linear    x @ x        A.T @ (p - y) + ridge*x    A.T @ W @ A + ridge*I
    kernel    x @ A @ x    p - y + ridge*x            W @ A + ridge*I

The kernel's gradient and Hessian are those two entries multiplied by A. Leaving that factor
out keeps the Newton system regular where A is singular, and picks one x among the minimisers.
"""

from contextlib import suppress

import numpy as np

from .._checks import Array
from ..regression_models.objectives import sigmoid

MAX_STEPS = 200
SAMPLE_ABOVE = 4000  # rows
SCORE_TOLERANCE = 1e-7  # on the last step's change in the scores, relative to the largest
RESIDUAL_TOLERANCE = 1e-8  # on the kernel fit's max |p - y + ridge*x|
STEP_ACCURACY = 1e-2  # the share of the residual that conjugate gradients may leave


class ConvergenceError(ValueError):
    """The solver could not reach the minimum for these arguments."""


def minimise(A: Array, y: Array, lam: float, *, kernel: bool) -> Array:
    """Return the minimiser x, or raise ConvergenceError."""
    ridge = 2 * lam * len(y)

    def objective(x: Array, z: Array) -> float:
        # No term is negative, so the sum stays accurate for a near-perfect fit.
        losses = np.log1p(np.exp(-abs(z))) + z * ((z > 0) - y)
        return losses.sum() + ridge / 2 * (x @ (z if kernel else x))

    x: Array = np.zeros(A.shape[1])
    if not kernel and lam > 0 and len(y) > SAMPLE_ABOVE:
        # A fit to every 31st row costs little, and saves most of the steps over all of them.
        with suppress(ConvergenceError):
            guess = minimise(A[::31], y[::31], lam, kernel=False)
            x = guess if objective(guess, A @ guess) < len(y) * np.log(2) else x
    settled = False
    # Overflow or a singular Jacobian ends the loop, and is reported below.
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        for _ in range(MAX_STEPS):
            z = A @ x
            p, q = sigmoid(z), sigmoid(-z)
            error = (1 - y) * p - y * q  # p - y, without cancellation where p is near 1
            residual = (error if kernel else error @ A) + ridge * x
            if settled and (not kernel or abs(residual).max() < RESIDUAL_TOLERANCE):
                return x

            dx = (_kernel_step if kernel else _linear_step)(A, p * q, ridge, residual)
            dz = A @ dx
            reach = abs(dz).max()
            if not np.isfinite(reach):
                break
            settled = reach <= SCORE_TOLERANCE * max(1, abs(z).max())

            # Halve the step until it descends enough. One that moves no score by more than 1
            # always does, since the loss's third derivative is bounded by its second. That
            # spares the last steps a comparison which rounding would decide.
            t = 1.0
            if reach > 1:
                start, slope = objective(x, z), residual @ (dz if kernel else dx)
                while t * reach > 1 and not objective(x + t * dx, z + t * dz) <= (
                    start + 0.1 * t * slope
                ):
                    t /= 2
            x = x + t * dx
    raise ConvergenceError(
        f"Newton's method did not converge with lam={lam}: raise lam or rescale the data"
    )


def _linear_step(A: Array, weights: Array, ridge: float, residual: Array) -> Array:
    """Solve for Newton's step. Columns of unlike scale need fit_logistic's change of axes."""
    jacobian = (A.T * weights) @ A + ridge * np.eye(A.shape[1])
    return np.asarray(np.linalg.solve(jacobian, -residual), np.float64)


def _kernel_step(K: Array, weights: Array, ridge: float, residual: Array) -> Array:
    """Solve (W @ K + ridge*I) @ step = -residual: iteratively if that is quick, else directly."""
    # Conjugate gradients, in the inner product a @ K @ b that makes the matrix symmetric.
    # They may spend about as long as the direct solve would take.
    step: Array = np.zeros_like(residual)
    rest = direction = -residual
    K_direction = K @ direction
    size = rest @ K_direction
    goal = STEP_ACCURACY**2 * (rest @ rest)
    for _ in range(30 + len(K) // 20):
        image = weights * K_direction + ridge * direction
        length = size / (image @ K_direction)
        if not 0 < length < np.inf:  # what is left lies in the null space of K
            break
        step += length * direction
        rest = rest - length * image
        if rest @ rest <= goal:
            return step
        K_rest = K @ rest
        previous, size = size, rest @ K_rest
        direction = rest + size / previous * direction
        K_direction = K_rest + size / previous * K_direction

    jacobian = weights[:, None] * K
    jacobian.flat[:: len(K) + 1] += ridge
    return np.asarray(np.linalg.solve(jacobian, -residual), np.float64)
