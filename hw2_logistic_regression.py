"""HW2, Problem 2: logistic regression with an interaction term, by gradient descent.

    weights   w_D = [b, w1, w2, w3]
    model     p = sigmoid(b + w1*x1 + w2*x2 + w3*x1*x2)
    loss      L = -mean(y*log(p) + (1 - y)*log(1 - p))

An array's name ends in its length: N samples, D = 4 weights, L epochs.
"""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]


def generate_interaction_synthetic_classification_data(
    n: int, noise_std: float = 0.5, threshold: float = 5.0, seed: int = 42
) -> tuple[Vector, Vector, NDArray[np.int64]]:
    """Draw n samples, labelled 1 where s >= threshold and 0 elsewhere.

    The score is s = 1 + 2*x1 + 3*x2 + 4*x1*x2 + noise. The two features are
    independent and uniform on [0, 2]. The noise is normal, with mean 0 and standard
    deviation noise_std. Equal seeds give equal data.

    Returns the arrays (x1_N, x2_N, y_N), the labels as integers.
    """
    n = int(n)
    if n < 1:
        raise ValueError("n must be at least 1")
    if not 0 <= noise_std < math.inf:
        raise ValueError(f"noise_std must be finite and at least 0, got {noise_std}")
    if math.isnan(threshold):
        raise ValueError("threshold must not be NaN")

    rng = np.random.default_rng(seed)
    x1_N = rng.uniform(0, 2, n)
    x2_N = rng.uniform(0, 2, n)
    noise_N = rng.normal(0, noise_std, n)
    s_N = 1 + 2 * x1_N + 3 * x2_N + 4 * x1_N * x2_N + noise_N
    return x1_N, x2_N, (s_N >= threshold).astype(np.int64)


def sigmoid(z_N: ArrayLike) -> Any:
    """Return 1 / (1 + exp(-z)): a number for a number, an array for an array of any shape."""
    z_N = np.asarray(z_N, np.float64)
    # Below z = -709, exp(-z) overflows to inf, and 1 / inf = 0 is the right limit.
    with np.errstate(over="ignore", under="ignore"):
        sigma_N = 1.0 / (1.0 + np.exp(-z_N))
    return sigma_N if z_N.ndim else float(sigma_N)


def predict_proba_logistic_regression(x1_N: ArrayLike, x2_N: ArrayLike, w_D: ArrayLike) -> Vector:
    """Return the array p_N = sigmoid(b + w1*x1 + w2*x2 + w3*x1*x2), using no Python loop."""
    x1_N, x2_N, w_D = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N"), _vector(w_D, "w_D")
    if len(x1_N) != len(x2_N):
        raise ValueError("x1_N and x2_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")

    b, w1, w2, w3 = w_D.tolist()
    # The interaction makes the slope along x2 depend on x1.
    z_N = b + w1 * x1_N + (w2 + w3 * x1_N) * x2_N
    return sigmoid(z_N)


def compute_bce_loss(y_N: ArrayLike, p_N: ArrayLike) -> float:
    """Return -mean(y*log(p) + (1 - y)*log(1 - p)), as a float.

    A small epsilon keeps both logarithms finite when p is exactly 0 or 1.
    """
    y_N, p_N = _vector(y_N, "y_N", unit=True), _vector(p_N, "p_N", unit=True)
    if len(y_N) != len(p_N):
        raise ValueError("y_N and p_N must have the same length")

    eps = 1e-15
    positives = np.log(np.maximum(p_N, eps)).dot(y_N)
    negatives = np.log(np.maximum(1.0 - p_N, eps)).dot(1.0 - y_N)
    return float(0.0 - positives - negatives) / len(y_N)  # a bare minus could give -0.0


def compute_bce_gradient(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, w_D: ArrayLike
) -> Vector:
    """Return the array [dL/db, dL/dw1, dL/dw2, dL/dw3] of the BCE loss at w_D."""
    x1_N, x2_N = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N")
    y_N, w_D = _vector(y_N, "y_N", unit=True), _vector(w_D, "w_D")
    if not len(x1_N) == len(x2_N) == len(y_N):
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if len(w_D) != 4:
        raise ValueError("w_D must have length 4")

    # Chain rule: the sigmoid's slope p*(1 - p) cancels against the logarithms, which
    # leaves dL/dw = (1/N) * sum((p - y) * dz/dw), with dz/dw = 1, x1, x2 or x1*x2.
    e_N = predict_proba_logistic_regression(x1_N, x2_N, w_D) - y_N
    sums_D = np.array([e_N.sum(), e_N.dot(x1_N), e_N.dot(x2_N), e_N.dot(x1_N * x2_N)])
    return sums_D / len(e_N)


def fit_logistic_regression_gd(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, lr: float = 0.5, num_epochs: int = 1000
) -> tuple[Vector, Vector]:
    """Start from zero weights and take num_epochs full-batch gradient steps at rate lr.

    Returns the arrays (w_D, losses_L): the weights after the last step, and the
    BCE loss as it stood before each step.
    """
    x1_N = _vector(x1_N, "x1_N", finite=True)
    x2_N = _vector(x2_N, "x2_N", finite=True)
    y_N = _vector(y_N, "y_N", unit=True)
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
            p_N = predict_proba_logistic_regression(x1_N, x2_N, w_D)
            if np.isnan(p_N).any():
                break
            loss = compute_bce_loss(y_N, p_N)
            grad_D = compute_bce_gradient(x1_N, x2_N, y_N, w_D)
            losses.append(loss)
            w_D = w_D - lr * grad_D
    _check_descent(w_D, losses, lr, num_epochs)
    return w_D, np.array(losses)


def _vector(values: ArrayLike, name: str, finite: bool = False, unit: bool = False) -> Vector:
    """Read an argument as 1-D float64, so that no integer wraps and no column broadcasts."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be 1-D and not empty, got shape {array.shape}")
    if finite and not np.isfinite(array).all():
        raise ValueError(f"{name} must not contain NaN or inf")
    # This runs in every epoch, and on short arrays argmin costs far less than min.
    if unit and not (array[array.argmin()] >= 0 and array[array.argmax()] <= 1):
        raise ValueError(f"{name} must lie in [0, 1], got {array.min()} to {array.max()}")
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
    training = generate_interaction_synthetic_classification_data(200)
    w_D, losses_L = fit_logistic_regression_gd(*training)
    x1_N, x2_N, y_N = generate_interaction_synthetic_classification_data(1000, seed=0)
    accuracy = np.mean((predict_proba_logistic_regression(x1_N, x2_N, w_D) >= 0.5) == y_N)

    print("Logistic regression on 200 samples")
    print("  true boundary   ", *(f"{w:6.2f}" for w in (1 - 5, 2, 3, 4)), " (up to scale)")
    print("  learned weights ", *(f"{w:6.2f}" for w in w_D))
    print(f"  training BCE       {losses_L[0]:.3f} -> {losses_L[-1]:.3f}")
    print(f"  held-out accuracy  {accuracy:.1%}")
