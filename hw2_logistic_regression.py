"""HW2, Problem 2: logistic regression with an interaction term, by gradient descent.

    weights   w_D = [b, w1, w2, w3]
    model     p = sigmoid(b + w1*x1 + w2*x2 + w3*x1*x2)
    loss      L = -mean(y*log(p) + (1 - y)*log(1 - p))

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


def generate_interaction_synthetic_classification_data(
    n: int, noise_std: float = 0.5, threshold: float = 5.0, seed: int = 42
) -> tuple[Vector, Vector, NDArray[np.int64]]:
    """Draw random samples, and label each by its score s = 1 + 2*x1 + 3*x2 + 4*x1*x2 + noise.

    Args
    ----
    n : int. How many samples to draw.
    noise_std : float. The standard deviation of the noise.
    threshold : float. The lowest score that is labelled 1.
    seed : int. Equal seeds give equal data.

    Returns
    -------
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    y_N : 1D array of ints, shape (N,). The label of each sample, 0 or 1.
    """
    _check_not_negative(noise_std, "noise_std")
    _check_number(threshold, "threshold")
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
    # 4. Apply the rule above to get the scores.
    s_N = 1 + 2 * x1_N + 3 * x2_N + 4 * x1_N * x2_N + noise_N
    # 5. Label a sample 1 if its score is at or above the threshold, and 0 if not.
    y_N = (s_N >= threshold).astype(np.int64)
    # 6. Return both features and the labels.
    return x1_N, x2_N, y_N
    # END SOLUTION


def sigmoid(z_N: ArrayLike) -> Any:
    """Squash scores into probabilities: sigma(z) = 1 / (1 + exp(-z)).

    Args
    ----
    z_N : a number, or an array of any shape. The scores.

    Returns
    -------
    sigma_N : a number, or an array of the same shape. The sigmoid of each score.
    """
    z_N = _floats(z_N, "z_N")

    # BEGIN SOLUTION
    # 1. Apply the formula above to every entry at once.
    # Below z = -709, exp(-z) overflows to inf, and 1 / inf = 0 is the right limit.
    with np.errstate(over="ignore", under="ignore"):
        sigma_N = 1.0 / (1.0 + np.exp(-z_N))
    # 2. Return an array for an array, and a number for a number.
    return sigma_N if z_N.ndim else float(sigma_N)
    # END SOLUTION


def predict_proba_logistic_regression(x1_N: ArrayLike, x2_N: ArrayLike, w_D: ArrayLike) -> Vector:
    """Predict each sample's chance of class 1 as p = sigmoid(b + w1*x1 + w2*x2 + w3*x1*x2).

    Args
    ----
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    w_D : 1D array, shape (4,). The weights [b, w1, w2, w3].

    Returns
    -------
    p_N : 1D array, shape (N,). The probability that each sample is of class 1.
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
    # 2. Compute the scores z_N on whole arrays, with no Python loop.
    z_N = b + w1 * x1_N + w2 * x2_N + w3 * x1_N * x2_N
    # 3. Return the probabilities that sigmoid makes of them.
    return sigmoid(z_N)
    # END SOLUTION


def compute_bce_loss(y_N: ArrayLike, p_N: ArrayLike) -> float:
    """Measure how badly the probabilities fit: L = -mean(y*log(p) + (1 - y)*log(1 - p)).

    Args
    ----
    y_N : 1D array, shape (N,). The true label of each sample, 0 or 1.
    p_N : 1D array, shape (N,). The probability that each sample is of class 1.

    Returns
    -------
    loss : float. The binary cross-entropy, which is finite even where p is 0 or 1.
    """
    y_N, p_N = _unit(y_N, "y_N"), _unit(p_N, "p_N")
    N = y_N.shape[0]
    if p_N.shape[0] != N:
        raise ValueError("y_N and p_N must have the same length")

    # BEGIN SOLUTION
    # 1. Clip the probabilities to [eps, 1 - eps] for a tiny eps, since log(0) has no value.
    eps = 1e-15
    p_N = np.clip(p_N, eps, 1 - eps)
    # 2. Return the loss, by the formula above.
    return float(-np.mean(y_N * np.log(p_N) + (1 - y_N) * np.log(1 - p_N)))
    # END SOLUTION


def compute_bce_gradient(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, w_D: ArrayLike
) -> Vector:
    """Find the slope of the BCE loss along each of the four weights.

    Args
    ----
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    y_N : 1D array, shape (N,). The true label of each sample, 0 or 1.
    w_D : 1D array, shape (4,). The weights [b, w1, w2, w3].

    Returns
    -------
    grad_D : 1D array, shape (4,). The derivatives [dL/db, dL/dw1, dL/dw2, dL/dw3] at w_D.
    """
    x1_N, x2_N = _vector(x1_N, "x1_N"), _vector(x2_N, "x2_N")
    y_N, w_D = _unit(y_N, "y_N"), _vector(w_D, "w_D")
    N = x1_N.shape[0]
    if x2_N.shape[0] != N or y_N.shape[0] != N:
        raise ValueError("x1_N, x2_N, and y_N must have the same length")
    if w_D.shape[0] != 4:
        raise ValueError("w_D must have length 4")

    # BEGIN SOLUTION
    # 1. Get the probabilities from predict_proba_logistic_regression.
    p_N = predict_proba_logistic_regression(x1_N, x2_N, w_D)
    # 2. Find the errors e_N: each probability minus its label.
    e_N = p_N - y_N
    # 3. Work out dL/db, dL/dw1, dL/dw2 and dL/dw3 on paper, then compute each.
    # In the chain rule, the sigmoid's slope p*(1 - p) cancels against the logarithms.
    # That leaves dL/dw = (1/N) * sum(e * dz/dw), with dz/dw = 1, x1, x2 or x1*x2.
    dL_db = e_N.sum() / N
    dL_dw1 = e_N.dot(x1_N) / N
    dL_dw2 = e_N.dot(x2_N) / N
    dL_dw3 = e_N.dot(x1_N * x2_N) / N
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
def fit_logistic_regression_gd(
    x1_N: ArrayLike, x2_N: ArrayLike, y_N: ArrayLike, lr: float = 0.5, num_epochs: int = 1000
) -> tuple[Vector, Vector]:
    """Learn the weights by gradient descent, using all the samples in every update.

    Args
    ----
    x1_N : 1D array, shape (N,). The first feature of each sample.
    x2_N : 1D array, shape (N,). The second feature of each sample.
    y_N : 1D array, shape (N,). The true label of each sample, 0 or 1.
    lr : float. The learning rate.
    num_epochs : int. How many updates to make.

    Returns
    -------
    w_D : 1D array, shape (4,). The weights [b, w1, w2, w3] after the last update.
    losses_L : 1D array, shape (num_epochs,). The BCE loss before each update.
    """
    x1_N, x2_N, y_N = _finite(x1_N, "x1_N"), _finite(x2_N, "x2_N"), _unit(y_N, "y_N")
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
        # a. Get the probabilities from predict_proba_logistic_regression.
        p_N = predict_proba_logistic_regression(x1_N, x2_N, w_D)
        # b. Get their loss from compute_bce_loss.
        loss = compute_bce_loss(y_N, p_N)
        # c. Get the gradient from compute_bce_gradient.
        grad_D = compute_bce_gradient(x1_N, x2_N, y_N, w_D)
        # d. Add the loss to the list.
        losses.append(loss)
        # e. Step downhill: take lr times the gradient from the weights.
        w_D = w_D - lr * grad_D
    # 4. Return the weights, and the losses as an array.
    return w_D, np.array(losses)
    # END SOLUTION


# The rest goes beyond the handout: clear errors for bad input, and a demonstration.


def _floats(values: ArrayLike, name: str) -> Vector:
    """Read an argument as float64, so that no integer wraps."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: drop or fill them first")
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def _vector(values: ArrayLike, name: str) -> Vector:
    """Require one dimension, so that no column broadcasts against a row."""
    array = _floats(values, name)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be 1-D and not empty, got shape {array.shape}")
    return array


def _finite(values: ArrayLike, name: str) -> Vector:
    array = _vector(values, name)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must not contain NaN or inf")
    return array


def _unit(values: ArrayLike, name: str) -> Vector:
    array = _vector(values, name)
    if not (array.min() >= 0 and array.max() <= 1):
        raise ValueError(f"{name} must lie in [0, 1], got {array.min()} to {array.max()}")
    return array


def _check_number(value: float, name: str) -> None:
    if math.isnan(value):
        raise ValueError(f"{name} must not be NaN")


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
    training = generate_interaction_synthetic_classification_data(200)
    w_D, losses_L = fit_logistic_regression_gd(*training)
    x1_N, x2_N, y_N = generate_interaction_synthetic_classification_data(1000, seed=0)
    accuracy = np.mean((predict_proba_logistic_regression(x1_N, x2_N, w_D) >= 0.5) == y_N)

    print("Logistic regression on 200 samples")
    print("  true boundary   ", *(f"{w:6.2f}" for w in (1 - 5, 2, 3, 4)), " (up to scale)")
    print("  learned weights ", *(f"{w:6.2f}" for w in w_D))
    print(f"  training BCE       {losses_L[0]:.3f} -> {losses_L[-1]:.3f}")
    print(f"  held-out accuracy  {accuracy:.1%}")
