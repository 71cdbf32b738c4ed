"""The two models as the handout writes them, and a numerical check of their gradients.

score     z = theta[0] + X @ theta[1:]
linear    prediction z,            loss mean((z - y)**2)
logistic  prediction p = sigmoid(z),  loss -mean(y*log(p) + (1 - y)*log(1 - p))
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array

Objective = Callable[[Array, Array, Array], tuple[float, Array]]


def predict(X: ArrayLike, theta: ArrayLike) -> Array:
    """Return the score of each row of X, which is the linear model's prediction."""
    X = _checks.array(X, "X", 2)
    return score(X, _checks.weights(theta, X))


def predict_proba(X: ArrayLike, theta: ArrayLike) -> Array:
    """Return the logistic model's probability of class 1 for each row of X."""
    return sigmoid(predict(X, theta))


def mean_squared_error(X: ArrayLike, y: ArrayLike, theta: ArrayLike) -> tuple[float, Array]:
    """Return the linear model's (loss, gradient) at theta."""
    X, y = _checks.samples(X, y)
    return linear_objective(X, y, _checks.weights(theta, X))


def cross_entropy(X: ArrayLike, y: ArrayLike, theta: ArrayLike) -> tuple[float, Array]:
    """Return the logistic model's (loss, gradient) at theta. Labels lie in [0, 1]."""
    X, y = _checks.labelled(X, y)
    return logistic_objective(X, y, _checks.weights(theta, X))


def check_gradient(objective: Objective, X: ArrayLike, y: ArrayLike, theta: ArrayLike) -> float:
    """Return the relative error of an objective's gradient against central differences.

    objective(X, y, theta) gives (loss, gradient), as the two above do. A right gradient
    scores below about 1e-6. Choose a theta away from the minimum, where both are noise.
    """
    X, y = _checks.samples(X, y)
    theta = _checks.array(theta, "theta", 1)
    # Measure each weight by how far it moves the scores, so that no column's unit hides an error.
    step = 1e-5 * max(1.0, np.abs(predict(X, theta)).mean()) / column_sizes(X)
    gradient = _checks.array(objective(X, y, theta)[1], "the gradient", 1)
    if gradient.shape != theta.shape:
        raise ValueError(f"the gradient must have shape {theta.shape}, got {gradient.shape}")
    claimed = 2 * step * gradient
    measured = np.array(
        [objective(X, y, theta + h)[0] - objective(X, y, theta - h)[0] for h in np.diag(step)]
    )
    size = max(np.abs(claimed).max(), np.abs(measured).max())
    return float(np.abs(claimed - measured).max() / size) if size else 0.0


# The mathematics. These take arrays that have been checked.


def score(X: Array, theta: Array) -> Array:
    """Return z = [1 X] @ theta."""
    return theta[0] + X @ theta[1:]


def linear_objective(X: Array, y: Array, theta: Array) -> tuple[float, Array]:
    """Return the mean squared error, and its gradient (2/n) * [1 X].T @ (z - y)."""
    residual = score(X, theta) - y
    return float(residual @ residual) / len(y), 2 * mean_of_rows(X, residual)


def logistic_objective(X: Array, y: Array, theta: Array) -> tuple[float, Array]:
    """Return the mean cross-entropy, and its gradient (1/n) * [1 X].T @ (p - y)."""
    z = score(X, theta)
    error = (1 - y) * sigmoid(z) - y * sigmoid(-z)  # p - y, still accurate where p is near 1
    return log_loss(y, z), mean_of_rows(X, error)


def sigmoid(z: Array) -> Array:
    """Return 1 / (1 + exp(-z)). Where exp overflows, 1 / inf = 0 is the right limit."""
    with np.errstate(over="ignore", under="ignore"):
        return 1 / (1 + np.exp(-z))


def softplus(z: Array) -> Array:
    """Return log(1 + exp(z)), accurate in both tails, and faster than np.logaddexp."""
    with np.errstate(under="ignore"):
        return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def log_loss(y: Array, z: Array) -> float:
    """Return the mean cross-entropy from the scores, so that no probability needs clipping."""
    # With p = sigmoid(z), -log(p) is softplus(-z) and -log(1 - p) is softplus(z).
    return float(y @ softplus(-z) + (1 - y) @ softplus(z)) / len(y)


def rmse(y: Array, predictions: Array) -> float:
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def mean_of_rows(X: Array, weights: Array) -> Array:
    """Return [1 X].T @ weights / n, the form of both gradients."""
    return np.append(weights.sum(), weights @ X) / len(X)


def column_sizes(X: Array) -> Array:
    """Return a power of two near the peak of each column of [1 X]. Dividing by it is exact."""
    peaks = np.append(1.0, np.maximum(X.max(axis=0), -X.min(axis=0)))
    return np.ldexp(0.5, np.frexp(peaks)[1])
