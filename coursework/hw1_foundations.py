"""HW1: linear regression on two features, by gradient descent until the weights settle.

    weights   w = [w0, w1, w2]
    model     y_hat = w0 + w1*X[:, 0] + w2*X[:, 1]
    loss      L = mean((y_hat - y)**2)

The two shapes that the assignment asserts raise AssertionError, under `python -O` too.
All other bad input raises ValueError.
"""

from __future__ import annotations

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def linreg_grad_update(w_old: ArrayLike, X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """Return w_old - alpha * gradient, for w_old of shape (3,), X (n, 2) and y (n,)."""
    w_old = _floats(w_old, "w_old")
    if w_old.shape != (3,):
        raise AssertionError(f"w_old must have shape (3,), got {w_old.shape}")
    X, y = _samples(X, y)
    if not 0 <= alpha < math.inf:
        raise ValueError(f"alpha must be finite and at least 0, got {alpha}")

    with np.errstate(all="ignore"):  # overflow is reported below, in plainer words
        # Chain rule: dL/dw = (2/n) * sum(r * dy_hat/dw), where r is the residual and
        # dy_hat/dw is 1 for w0 and the feature itself for w1 and w2.
        r = _predict(w_old, X) - y
        gradient = 2 / len(y) * np.array([r.sum(), *r.dot(X).tolist()])
        w_new = w_old - alpha * gradient
    if not all(map(math.isfinite, w_new.tolist())):
        _require_finite(w_old=w_old, X=X, y=y)
        raise ValueError(f"the update overflowed {_advice(alpha)}")
    return w_new


def mse_loss(y_hat: ArrayLike, y: ArrayLike) -> float:
    """Return the mean of (y_hat - y)**2 as a float, for two arrays of shape (n,)."""
    y_hat, y = _floats(y_hat, "y_hat"), _floats(y, "y")
    if y_hat.shape != y.shape:
        raise AssertionError(
            "y-hat predictions and y targets must have the same shape, "
            f"got {y_hat.shape} and {y.shape}"
        )
    if y.ndim != 1 or y.size == 0:
        raise ValueError(f"y_hat and y must be 1-D and not empty, got shape {y.shape}")

    r = y_hat - y
    return float(r.dot(r)) / len(r)


def linreg_grad_descent(
    X: ArrayLike,
    y: ArrayLike,
    alpha: float,
    stopping_threshold: float = 1e-6,
    max_iters: int = 10000,
) -> tuple[Array, list[float], list[Array]]:
    """Descend at rate alpha from standard-normal weights, which np.random.seed makes repeatable.

    Stops once an update moves the weights a Euclidean distance below stopping_threshold,
    or after max_iters updates.

    Returns (w, loss_values, w_history): the weights after the last update, and lists of
    the loss and the weights as they stood before each update.
    """
    X, y = _samples(X, y)
    _require_finite(X=X, y=y)
    if not stopping_threshold >= 0:
        raise ValueError(f"stopping_threshold must be at least 0, got {stopping_threshold}")
    if not 1 <= max_iters < math.inf:
        raise ValueError(f"max_iters must be finite and at least 1, got {max_iters}")

    X = np.asfortranarray(X)  # with each feature contiguous, long products run faster
    w_old: Array = np.random.randn(3)  # noqa: NPY002 - the assignment's start, seeded globally
    loss_values, w_history = [], []
    with np.errstate(all="ignore"):
        for _ in range(int(max_iters)):
            loss_values.append(mse_loss(_predict(w_old, X), y))
            w_history.append(w_old)
            w_new = linreg_grad_update(w_old, X, y, alpha)
            if not math.isfinite(loss_values[-1]):
                raise ValueError(f"gradient descent overflowed {_advice(alpha)}")
            if math.dist(w_new.tolist(), w_old.tolist()) < stopping_threshold:
                break
            w_old = w_new

    first, last = loss_values[0], loss_values[-1]
    if last > first * (1 + 1e-12):  # by more than rounding
        message = f"the loss rose from {first:.3g} to {last:.3g} {_advice(alpha)}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return w_new, loss_values, w_history


def _predict(w: Array, X: Array) -> Array:
    return w[0] + X.dot(w[1:])


def _floats(values: ArrayLike, name: str) -> Array:
    """Read an argument as float64, so that no integer wraps and no index is aligned."""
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


def _advice(alpha: float) -> str:
    return f"with alpha={alpha}: lower alpha or rescale the data"


if __name__ == "__main__":
    w, loss_values, _ = linreg_grad_descent([[1, 2], [2, 3], [3, 3]], [0, 1, 2], alpha=0.05)

    print("Linear regression on 3 samples, from a random start")
    print("  exact weights   ", *(f"{weight:7.3f}" for weight in (-1, 1, 0)))
    print("  learned weights ", *(f"{weight:7.3f}" for weight in w))
    print(f"  MSE {loss_values[0]:.3g} -> {loss_values[-1]:.3g} in {len(loss_values)} updates")
