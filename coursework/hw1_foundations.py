"""HW1: linear regression on two features, by gradient descent until the weights settle.

weights   w = [w0, w1, w2]
model     y_hat = w0 + w1*X[:, 0] + w2*X[:, 1]
loss      L = mean((y_hat - y)**2)
"""

from __future__ import annotations

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def linreg_grad_update(w_old: ArrayLike, X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """Take one step of gradient descent on the mean squared error.

    Args
    ----
    w_old : 1D array, shape (3,). The weights [w0, w1, w2] before the step.
    X : 2D array, shape (n, 2). The two features of each sample.
    y : 1D array, shape (n,). The target of each sample.
    alpha : float. The learning rate.

    Returns
    -------
    w_new : 1D array, shape (3,). The weights after the step.
    """
    w_old = _floats(w_old, "w_old")
    if w_old.shape != (3,):
        raise AssertionError(f"w_old must have shape (3,), got {w_old.shape}")
    X, y = _samples(X, y)
    _require_at_least(0, alpha, "alpha")

    # BEGIN SOLUTION
    with np.errstate(all="ignore"):  # overflow is reported below, in plainer words
        # 1. Find the residuals: each prediction minus its target.
        r = _predict(w_old, X) - y
        # 2. Compute the three partial derivatives that you worked out on paper.
        # By the chain rule, dL/dw = (2/n) * sum(r * dy_hat/dw), and dy_hat/dw is 1 for w0
        # and the feature itself for w1 and w2.
        gradient = 2 / len(y) * np.array([r.sum(), *r.dot(X)])
        # 3. Return the old weights, less alpha times their derivatives.
        w_new = w_old - alpha * gradient
    if not np.isfinite(w_new).all():
        _require_finite(w_old=w_old, X=X, y=y)
        raise ValueError(f"the update overflowed {_advice(alpha)}")
    return w_new
    # END SOLUTION


def mse_loss(y_hat: ArrayLike, y: ArrayLike) -> float:
    """Measure how far the predictions are from the targets: L = mean((y_hat - y)**2).

    Args
    ----
    y_hat : 1D array, shape (n,). The prediction for each sample.
    y : 1D array, shape (n,). The target of each sample.

    Returns
    -------
    loss : float. The mean squared error.
    """
    y_hat, y = _floats(y_hat, "y_hat"), _floats(y, "y")
    if y_hat.shape != y.shape:
        raise AssertionError(
            "y-hat predictions and y targets must have the same shape, "
            f"got {y_hat.shape} and {y.shape}"
        )

    # BEGIN SOLUTION
    if y.ndim != 1 or y.size == 0:
        raise ValueError(f"y_hat and y must be 1-D and not empty, got shape {y.shape}")
    # 1. Find the residuals: each prediction minus its target.
    r = y_hat - y
    # 2. Return the mean of their squares.
    return float(r.dot(r)) / len(r)
    # END SOLUTION


def linreg_grad_descent(
    X: ArrayLike,
    y: ArrayLike,
    alpha: float,
    stopping_threshold: float = 1e-6,
    max_iters: int = 10000,
) -> tuple[Array, list[float], list[Array]]:
    """Repeat the update from a random start, until the weights settle.

    Args
    ----
    X : 2D array, shape (n, 2). The two features of each sample.
    y : 1D array, shape (n,). The target of each sample.
    alpha : float. The learning rate.
    stopping_threshold : float. An update that moves the weights less than this is the last.
    max_iters : int. The most updates to make.

    Returns
    -------
    w_new : 1D array, shape (3,). The weights after the last update.
    loss_values : list of floats. The loss before each update.
    w_history : list of arrays, each of shape (3,). The weights before each update.
    """
    X, y = _samples(X, y)
    _require_finite(X=X, y=y)
    _require_at_least(1, max_iters, "max_iters")
    if not stopping_threshold >= 0:
        raise ValueError(f"stopping_threshold must be at least 0, got {stopping_threshold}")

    # BEGIN SOLUTION
    X = np.asfortranarray(X)  # with each feature contiguous, long products run faster
    # 1. Start from np.random.randn(3), and with two empty lists.
    w_old: Array = np.random.randn(3)  # noqa: NPY002 - the assignment's start, seeded globally
    loss_values, w_history = [], []
    # 2. Up to max_iters times:
    with np.errstate(all="ignore"):
        for _ in range(int(max_iters)):
            # a. Record the old weights, and their loss from mse_loss.
            loss_values.append(mse_loss(_predict(w_old, X), y))
            w_history.append(w_old)
            # b. Get the new weights from linreg_grad_update.
            w_new = linreg_grad_update(w_old, X, y, alpha)
            if not math.isfinite(loss_values[-1]):
                raise ValueError(f"gradient descent overflowed {_advice(alpha)}")
            # c. Stop if the Euclidean distance between the two is below the threshold.
            if math.dist(w_new, w_old) < stopping_threshold:
                break
            # d. Let the new weights be the old ones.
            w_old = w_new
    _warn_of_rise(loss_values[0], loss_values[-1], alpha)
    # 3. Return the new weights and both lists.
    return w_new, loss_values, w_history
    # END SOLUTION


def _predict(w: Array, X: Array) -> Array:
    return w[0] + X.dot(w[1:])


def _floats(values: ArrayLike, name: str) -> Array:
    """Read an argument as float64, so that no integer wraps and no index is aligned."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: drop or fill them first")
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def _samples(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    X, y = _floats(X, "X"), _floats(y, "y")
    if X.shape[1:] != (2,) or X.size == 0:
        raise ValueError(f"X must have shape (n, 2) and not be empty, got {X.shape}")
    if y.shape != (len(X),):
        raise ValueError(f"y must have shape ({len(X)},), a target per row of X, got {y.shape}")
    return X, y


def _require_finite(**arrays: Array) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"{name} must not contain NaN or inf")


def _require_at_least(least: int, value: float, name: str) -> None:
    if not least <= value < math.inf:
        raise ValueError(f"{name} must be finite and at least {least}, got {value}")


def _warn_of_rise(first: float, last: float, alpha: float) -> None:
    if last > first * (1 + 1e-12):  # by more than rounding
        message = f"the loss rose from {first:.3g} to {last:.3g} {_advice(alpha)}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def _advice(alpha: float) -> str:
    return f"with alpha={alpha}: lower alpha or rescale the data"


if __name__ == "__main__":
    w, loss_values, _ = linreg_grad_descent([[1, 2], [2, 3], [3, 3]], [0, 1, 2], alpha=0.05)

    print("Linear regression on 3 samples, from a random start")
    print("  exact weights   ", *(f"{weight:7.3f}" for weight in (-1, 1, 0)))
    print("  learned weights ", *(f"{weight:7.3f}" for weight in w))
    print(f"  MSE {loss_values[0]:.3g} -> {loss_values[-1]:.3g} in {len(loss_values)} updates")
