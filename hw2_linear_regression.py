"""HW2, Problem 1: linear regression with an interaction term, by gradient descent.

    weights   w_D = [b, w1, w2, w3]
    model     yhat = b + w1*x1 + w2*x2 + w3*x1*x2
    loss      L = mean((yhat - y)**2)

An array's name ends in its length: N samples, D = 4 weights, L epochs.
"""

from __future__ import annotations

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]


def generate_interaction_synthetic_data(
    n: int, noise_std: float = 0.5, seed: int = 42
) -> tuple[Vector, Vector, Vector]:
    """Draw n samples of y = 1 + 2*x1 + 3*x2 + 4*x1*x2 + noise.

    The two features are independent and uniform on [0, 2]. The noise is normal,
    with mean 0 and standard deviation noise_std. Equal seeds give equal data.

    Returns the arrays (x1_N, x2_N, y_N).
    """
    n = int(n)
    if n < 1:
        raise ValueError("n must be at least 1")
    if not 0 <= noise_std < math.inf:
        raise ValueError(f"noise_std must be finite and at least 0, got {noise_std}")

    rng = np.random.default_rng(seed)
    x1_N = rng.uniform(0, 2, n)
    x2_N = rng.uniform(0, 2, n)
    noise_N = rng.normal(0, noise_std, n)
    y_N = 1 + 2 * x1_N + 3 * x2_N + 4 * x1_N * x2_N + noise_N
    return x1_N, x2_N, y_N


def predict_interaction_linear_regression(
    x1_N: ArrayLike, x2_N: ArrayLike, w_D: ArrayLike
) -> Vector:
    """Return the array yhat_N = b + w1*x1 + w2*x2 + w3*x1*x2, using no Python loop."""
    x1_N, x2_N, w_D = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N"), _vector(w_D, "w_D")
    if len(x1_N) != len(x2_N):
        raise ValueError("x1_N and x2_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")

    b, w1, w2, w3 = w_D.tolist()
    # The interaction makes the slope along x2 depend on x1.
    return b + w1 * x1_N + (w2 + w3 * x1_N) * x2_N


def compute_mse_loss(y_N: ArrayLike, yhat_N: ArrayLike) -> float:
    """Return the mean of (yhat - y)**2 over the samples, as a float."""
    y_N, yhat_N = _vector(y_N, "y_N"), _vector(yhat_N, "yhat_N")
    if len(y_N) != len(yhat_N):
        raise ValueError("y_N and yhat_N must have the same length")

    r_N = yhat_N - y_N
    return float(r_N.dot(r_N)) / len(r_N)


def compute_mse_gradient(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, w_D: ArrayLike
) -> Vector:
    """Return the array [dL/db, dL/dw1, dL/dw2, dL/dw3] of the MSE loss at w_D."""
    x1_N, x2_N = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N")
    y_N, w_D = _vector(y_N, "y_N"), _vector(w_D, "w_D")
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")

    # Chain rule: dL/dw = (2/N) * sum(r * dyhat/dw), where r is the residual and
    # dyhat/dw is whatever w multiplies in the model: 1, x1, x2 or x1*x2.
    r_N = predict_interaction_linear_regression(x1_N, x2_N, w_D) - y_N
    sums_D = np.array([r_N.sum(), r_N.dot(x1_N), r_N.dot(x2_N), r_N.dot(x1_N * x2_N)])
    return 2 / len(r_N) * sums_D


def fit_linear_regression_gd(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, lr: float = 0.1, num_epochs: int = 1000
) -> tuple[Vector, Vector]:
    """Start from zero weights and take num_epochs full-batch gradient steps at rate lr.

    Returns the arrays (w_D, losses_L): the weights after the last step, and the
    MSE loss as it stood before each step.
    """
    x1_N = _vector(x1_N, "x1_N", finite=True)
    x2_N = _vector(x2_N, "x2_N", finite=True)
    y_N = _vector(y_N, "y_N", finite=True)
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    num_epochs = int(num_epochs)
    if num_epochs < 1:
        raise ValueError("num_epochs must be at least 1")
    if not 0 <= lr < math.inf:
        raise ValueError(f"lr must be finite and at least 0, got {lr}")

    w_D: Vector = np.zeros(4)
    losses = []
    with np.errstate(all="ignore"):  # _check_descent reports overflow in plainer words
        for _ in range(num_epochs):
            yhat_N = predict_interaction_linear_regression(x1_N, x2_N, w_D)
            loss = compute_mse_loss(y_N, yhat_N)
            if not math.isfinite(loss):
                break
            grad_D = compute_mse_gradient(x1_N, x2_N, y_N, w_D)
            losses.append(loss)
            w_D = w_D - lr * grad_D
    _check_descent(w_D, losses, lr, num_epochs)
    return w_D, np.array(losses)


def _vector(values: ArrayLike, name: str, finite: bool = False) -> Vector:
    """Read an argument as 1-D float64, so that no integer wraps and no column broadcasts."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be 1-D and not empty, got shape {array.shape}")
    if finite and not np.isfinite(array).all():
        raise ValueError(f"{name} must not contain NaN or inf")
    return array


def _check_descent(w_D: Vector, losses: list[float], lr: float, num_epochs: int) -> None:
    """Refuse a fit that overflowed, and warn of one whose loss rose by more than rounding."""
    advice = f"with lr={lr}: lower lr or rescale the data"
    if len(losses) < num_epochs or not np.isfinite(w_D).all():
        raise ValueError(f"gradient descent overflowed {advice}")
    if losses[-1] > losses[0] * (1 + 1e-12):
        message = f"the loss rose from {losses[0]:.3g} to {losses[-1]:.3g} {advice}"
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
