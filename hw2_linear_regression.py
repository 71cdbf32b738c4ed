"""HW2, Problem 1: linear regression with an interaction term, by gradient descent.

    weights   w_D = [b, w1, w2, w3]
    model     yhat = b + w1*x1 + w2*x2 + w3*x1*x2
    loss      L = mean((yhat - y)**2)

An array's name ends in its length: N samples, D = 4 weights, L epochs.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
Fit = Callable[..., tuple[Vector, Vector]]


def generate_interaction_synthetic_data(
    n: int, noise_std: float = 0.5, seed: int = 42
) -> tuple[Vector, Vector, Vector]:
    """Draw random samples that follow y = 1 + 2*x1 + 3*x2 + 4*x1*x2 + noise.

    Args
    ----
    n : int. How many samples to draw.
    noise_std : float. The standard deviation of the noise.
    seed : int. Equal seeds give equal data.

    Returns
    -------
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    y_N : 1D array, shape (N,). The target of each sample.
    """
    _check_not_negative(noise_std, "noise_std")
    n = int(n)
    if n < 1:
        raise ValueError("n must be at least 1")

    # BEGIN SOLUTION
    # 1. Make a random generator from the seed.
    rng = np.random.default_rng(seed)
    # 2. Draw n values of x1, then n values of x2, each uniform on [0, 2].
    x1_N = rng.uniform(0, 2, n)
    x2_N = rng.uniform(0, 2, n)
    # 3. Draw n values of normal noise, with mean 0 and standard deviation noise_std.
    noise_N = rng.normal(0, noise_std, n)
    # 4. Apply the rule above to get the targets.
    y_N = 1 + 2 * x1_N + 3 * x2_N + 4 * x1_N * x2_N + noise_N
    # 5. Return both features and the targets.
    return x1_N, x2_N, y_N
    # END SOLUTION


def predict_interaction_linear_regression(
    x1_N: ArrayLike, x2_N: ArrayLike, w_D: ArrayLike
) -> Vector:
    """Predict each sample's target as yhat = b + w1*x1 + w2*x2 + w3*x1*x2.

    Args
    ----
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    w_D : 1D array, shape (4,). The weights [b, w1, w2, w3].

    Returns
    -------
    yhat_N : 1D array, shape (N,). The prediction for each sample.
    """
    x1_N, x2_N, w_D = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N"), _vector(w_D, "w_D")
    N = x1_N.shape[0]
    if x2_N.shape[0] != N:
        raise ValueError("x1_N and x2_N must have the same length")
    if w_D.shape[0] != 4:
        raise ValueError("w_D must have length 4")

    # BEGIN SOLUTION
    # 1. Take the four weights out of w_D.
    b, w1, w2, w3 = w_D
    # 2. Return the predictions, computed on whole arrays with no Python loop.
    return b + w1 * x1_N + w2 * x2_N + w3 * x1_N * x2_N
    # END SOLUTION


def compute_mse_loss(y_N: ArrayLike, yhat_N: ArrayLike) -> float:
    """Measure how far the predictions are from the targets: L = mean((yhat - y)**2).

    Args
    ----
    y_N : 1D array, shape (N,). The true target of each sample.
    yhat_N : 1D array, shape (N,). The prediction for each sample.

    Returns
    -------
    loss : float. The mean squared error.
    """
    y_N, yhat_N = _vector(y_N, "y_N"), _vector(yhat_N, "yhat_N")
    N = y_N.shape[0]
    if yhat_N.shape[0] != N:
        raise ValueError("y_N and yhat_N must have the same length")

    # BEGIN SOLUTION
    # 1. Find the residuals r_N: each prediction minus its target.
    r_N = yhat_N - y_N
    # 2. Return the mean of their squares.
    return float(np.mean(r_N**2))
    # END SOLUTION


def compute_mse_gradient(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, w_D: ArrayLike
) -> Vector:
    """Find the slope of the MSE loss along each of the four weights.

    Args
    ----
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    y_N : 1D array, shape (N,). The true target of each sample.
    w_D : 1D array, shape (4,). The weights [b, w1, w2, w3].

    Returns
    -------
    grad_D : 1D array, shape (4,). The derivatives [dL/db, dL/dw1, dL/dw2, dL/dw3] at w_D.
    """
    x1_N, x2_N = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N")
    y_N, w_D = _vector(y_N, "y_N"), _vector(w_D, "w_D")
    N = x1_N.shape[0]
    if x2_N.shape[0] != N or y_N.shape[0] != N:
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if w_D.shape[0] != 4:
        raise ValueError("w_D must have length 4")

    # BEGIN SOLUTION
    # 1. Get the predictions from predict_interaction_linear_regression.
    yhat_N = predict_interaction_linear_regression(x1_N, x2_N, w_D)
    # 2. Find the residuals r_N: each prediction minus its target.
    r_N = yhat_N - y_N
    # 3. Work out dL/db, dL/dw1, dL/dw2 and dL/dw3 on paper, then compute each.
    # By the chain rule, dL/dw = (2/N) * sum(r * dyhat/dw), and dyhat/dw is
    # whatever w multiplies in the model: 1, x1, x2 or x1*x2.
    dL_db = 2 / N * r_N.sum()
    dL_dw1 = 2 / N * r_N.dot(x1_N)
    dL_dw2 = 2 / N * r_N.dot(x2_N)
    dL_dw3 = 2 / N * r_N.dot(x1_N * x2_N)
    # 4. Return the four in one array, in the order of the weights.
    return np.array([dL_db, dL_dw1, dL_dw2, dL_dw3])
    # END SOLUTION


def _reporting_divergence(fit: Fit) -> Fit:
    """Beyond the handout: make a fit say so when lr is too large, in place of NumPy's warnings."""

    @functools.wraps(fit)
    def guarded_fit(*args: Any, **kwargs: Any) -> tuple[Vector, Vector]:
        call = inspect.signature(fit).bind(*args, **kwargs)
        call.apply_defaults()
        with _reporting_overflow(call.arguments["lr"]):
            w_D, losses_L = fit(*args, **kwargs)
            _check_descent(w_D, losses_L, call.arguments["lr"])
        return w_D, losses_L

    return guarded_fit


@_reporting_divergence
def fit_linear_regression_gd(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, lr: float = 0.1, num_epochs: int = 1000
) -> tuple[Vector, Vector]:
    """Learn the weights by gradient descent, using all the samples in every update.

    Args
    ----
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    y_N : 1D array, shape (N,). The true target of each sample.
    lr : float. The learning rate.
    num_epochs : int. How many updates to make.

    Returns
    -------
    w_D : 1D array, shape (4,). The weights [b, w1, w2, w3] after the last update.
    losses_L : 1D array, shape (num_epochs,). The MSE loss before each update.
    """
    x1_N, x2_N, y_N = _finite(x1_N, "x1_N"), _finite(x2_N, "x2_N"), _finite(y_N, "y_N")
    _check_not_negative(lr, "lr")
    N = x1_N.shape[0]
    if x2_N.shape[0] != N or y_N.shape[0] != N:
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    num_epochs = int(num_epochs)
    if num_epochs < 1:
        raise ValueError("num_epochs must be at least 1")

    # BEGIN SOLUTION
    # 1. Start with all four weights at zero.
    w_D: Vector = np.zeros(4)
    # 2. Start an empty list for the losses.
    losses = []
    # 3. In each epoch:
    for _ in range(num_epochs):
        # a. Get the predictions from predict_interaction_linear_regression.
        yhat_N = predict_interaction_linear_regression(x1_N, x2_N, w_D)
        # b. Get their loss from compute_mse_loss.
        loss = compute_mse_loss(y_N, yhat_N)
        # c. Get the gradient from compute_mse_gradient.
        grad_D = compute_mse_gradient(x1_N, x2_N, y_N, w_D)
        # d. Add the loss to the list.
        losses.append(loss)
        # e. Step downhill: take lr times the gradient from the weights.
        w_D = w_D - lr * grad_D
    # 4. Return the weights, and the losses as an array.
    return w_D, np.array(losses)
    # END SOLUTION


# The rest goes beyond the handout: clear errors for bad input, and a demonstration.


def _vector(values: ArrayLike, name: str) -> Vector:
    """Read an argument as 1-D float64, so that no integer wraps and no column broadcasts."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: drop or fill them first")
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be 1-D and not empty, got shape {array.shape}")
    return array


def _finite(values: ArrayLike, name: str) -> Vector:
    array = _vector(values, name)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must not contain NaN or inf")
    return array


def _check_not_negative(value: float, name: str) -> None:
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be finite and at least 0, got {value}")


@contextlib.contextmanager
def _reporting_overflow(lr: float) -> Iterator[None]:
    """Stop at the first NaN, and name its cause in place of NumPy's warnings."""
    try:
        with np.errstate(all="ignore", invalid="raise"):
            yield
    except FloatingPointError:
        message = f"gradient descent overflowed with lr={lr}: lower lr or rescale the data"
        raise ValueError(message) from None


def _check_descent(w_D: Vector, losses_L: Vector, lr: float) -> None:
    """Refuse a result that is not finite, and warn if the loss rose by more than rounding."""
    if not (np.isfinite(w_D).all() and np.isfinite(losses_L).all()):
        raise FloatingPointError
    if losses_L[-1] > losses_L[0] * (1 + 1e-12):
        rise = f"the loss rose from {losses_L[0]:.3g} to {losses_L[-1]:.3g}"
        message = f"{rise} with lr={lr}: lower lr or rescale the data"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


if __name__ == "__main__":
    w_D, losses_L = fit_linear_regression_gd(*generate_interaction_synthetic_data(200))
    x1_N, x2_N, y_N = generate_interaction_synthetic_data(1000, seed=0)
    held_out = compute_mse_loss(y_N, predict_interaction_linear_regression(x1_N, x2_N, w_D))

    print("Linear regression on 200 samples")
    print("  true weights    ", *(f"{w:6.2f}" for w in (1, 2, 3, 4)))
    print("  learned weights ", *(f"{w:6.2f}" for w in w_D))
    print(f"  training MSE       {losses_L[0]:.3f} -> {losses_L[-1]:.3f}")
    print(f"  held-out MSE       {held_out:.3f} (the noise alone gives 0.25)")
