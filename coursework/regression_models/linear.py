"""Linear regression from scratch: the exact solution, and gradient descent. A is [1 X]."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _checks
from .._checks import Array
from .descent import Poll, checked_descent, gradient_descent, row_blocks
from .objectives import column_sizes, linear_objective

_STRIDE = 256  # epochs whose gradients are held at once


@np.errstate(all="ignore")  # overflow is reported at the end
def least_squares(X: ArrayLike, y: ArrayLike) -> Array:
    """Return the theta with the least squared error, the intercept first.

    Where columns are constant or collinear many thetas tie, and this is one of them.
    A constant column gets weight 0.
    """
    X, y = _checks.samples(X, y)
    units = _units(X)
    centre = np.median(X[:: len(X) // 1000 + 1] / units, axis=0)

    def blocks(precision: DTypeLike) -> Iterator[Array]:
        """Yield [A y], centred and in those units, as many rows at a time as fit the cache."""
        for rows in row_blocks(X.shape, at_least=8 * X.shape[1]):
            columns = np.asfortranarray(X[rows], precision) / units - centre
            yield np.column_stack([np.ones(len(columns)), columns, y[rows]])

    # QR leaves a few rows that have the same least-squares solutions as all of them.
    R = np.vstack([np.linalg.qr(block, mode="r") for block in blocks(float)])
    U, singular, Vt = np.linalg.svd(R[:, :-1], full_matrices=False)
    rank = np.count_nonzero(singular > 1e-14 * singular[0])
    basis = Vt[:rank].T / singular[:rank]  # A @ basis is orthonormal
    theta = basis @ (R[:, -1] @ U[:, :rank])

    # Fitting the residuals once more wins back a digit or two, or more with wider floats.
    precision = np.longdouble if singular[rank - 1] < 1e-6 * singular[0] else float
    cross = sum(block @ np.append(-theta, 1) @ block[:, :-1] for block in blocks(precision))
    correction = basis @ (cross @ basis)
    if np.isfinite(correction).all():  # the sum can overflow where theta does not
        theta = theta.astype(np.longdouble) + correction

    # Back to X's own origin and units. The intercept may cancel, so round only afterwards.
    theta = np.append(theta[0] - centre @ theta[1:], theta[1:] / units).astype(float)
    if not np.isfinite(theta).all():
        raise ValueError("the least-squares solution overflowed: rescale X or y")
    return theta


def linear_gd(
    X: ArrayLike, y: ArrayLike, lr: float = 0.1, num_epochs: int = 1000
) -> tuple[Array, Array]:
    """Start from zero and take num_epochs full-batch steps down the mean squared error.

    Returns (theta, losses): the weights after the last step, the intercept first, and
    the loss as it stood before each step. If the loss ends above where it began there
    is a RuntimeWarning; overflow raises ValueError.
    """
    return checked_descent(descend, *_checks.samples(X, y), lr, num_epochs)


def descend(X: Array, y: Array, lr: float, num_epochs: int, poll: Poll) -> tuple[Array, Array]:
    """linear_gd without its checks and warnings."""

    def objective(X: Array, y: Array, theta: Array) -> tuple[float, Array]:
        poll()
        return linear_objective(X, y, theta)

    with np.errstate(all="ignore"):
        fit = _descend_on_moments(X, y, lr, num_epochs, poll)
        return fit or gradient_descent(objective, X, y, lr, num_epochs)


def rate_limit(X: Array) -> float:
    """Return the rate above which linear_gd diverges: 2 / the loss's largest curvature."""
    hessian, _ = _moments(X, np.zeros(len(X)))
    return float(2 / np.linalg.eigvalsh(hessian)[-1])


def _units(X: Array) -> Array:
    """Return the unit of each column in which to decide on the rank: a power of two.

    It is near the column's peak, so that the rounding of a column far from 0 is not magnified
    into signal. A column that varies only in its last digits, yet by more than rounding, would
    then be lost, so it gets a finer unit.
    """
    low, high = X.min(axis=0), X.max(axis=0)
    sizes, spreads = column_sizes(np.array([low, high]))[1:], high / 2 - low / 2
    finer = np.minimum(sizes, np.ldexp(2.0**36, np.frexp(spreads)[1]))
    return np.where(spreads > 2 * np.spacing(sizes), finer, sizes)


def _descend_on_moments(
    X: Array, y: Array, lr: float, num_epochs: int, poll: Poll
) -> tuple[Array, Array] | None:
    """The same iterates from two passes over the rows. None if X is too wide or lr unstable.

    The loss is quadratic, with Hessian H. So a step turns the gradient g into g - lr*H@g,
    and lowers the loss by lr * g @ (g - lr*H@g/2); neither needs the rows. Each loss is
    the last one, measured on the rows, plus the drops in between. At a stable rate they
    are all positive, so nothing cancels however close the fit.
    """
    width = X.shape[1] + 1
    if 4 * width > len(X) or width > 8 * num_epochs:
        return None  # H would outweigh X, or cost more than it saves
    hessian, gradient = _moments(X, y)
    change = -lr * hessian
    if not (np.isfinite(change).all() and np.linalg.eigvalsh(change)[0] > -2):
        return None

    # g + g @ leap is the gradient len(gradients) epochs after g, so each round doubles the list.
    gradients, leap = gradient[None], change
    while len(gradients) < min(num_epochs, _STRIDE):
        gradients = np.concatenate([gradients, gradients + gradients @ leap])
        leap = 2 * leap + leap @ leap

    theta, drops = np.zeros(width), np.empty(num_epochs)
    for start in range(0, num_epochs, _STRIDE):
        poll()
        if start:
            gradients += gradients @ leap
        used = gradients[: num_epochs - start]
        steps = lr * used
        theta -= steps.sum(axis=0)
        drops[start : start + _STRIDE] = np.einsum("ij,ij->i", steps, used + used @ change / 2)

    residuals = (X[rows] @ theta[1:] + theta[0] - y[rows] for rows in row_blocks(X.shape))
    last = sum(residual @ residual for residual in residuals) / len(y)
    return theta, last + drops[::-1].cumsum()[::-1]


def _moments(X: Array, y: Array) -> tuple[Array, Array]:
    """Return the loss's Hessian (2/n) * A.T @ A, and its gradient at zero, -(2/n) * A.T @ y."""
    width, blocks = X.shape[1] + 1, row_blocks(X.shape, at_least=1024)
    gram, cross, ones = np.zeros((width, width)), np.zeros(width), np.ones(blocks[0].stop)
    for rows in blocks:
        block = X[rows]
        gram[1:, 1:] += block.T @ block
        gram[0, 1:] += ones[: len(block)] @ block
        cross[1:] += y[rows] @ block
    gram[0, 0], gram[1:, 0], cross[0] = len(X), gram[0, 1:], y.sum()
    return 2 / len(X) * gram, -2 / len(X) * cross
