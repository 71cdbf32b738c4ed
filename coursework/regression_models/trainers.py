"""Full-batch gradient descent for any number of features."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array


def logistic_gd(
    X: ArrayLike, y: ArrayLike, lr: float = 0.5, num_epochs: int = 1000
) -> tuple[Array, Array]:
    """Descend the mean cross-entropy from zero. Returns (theta, losses), the intercept first."""
    X, y = _checks.samples(X, y)
    _checks.unit_interval(y, "y")
    lr, num_epochs = _checks.non_negative(lr, "lr"), _checks.count(num_epochs, "num_epochs")
    A = np.column_stack([np.ones(len(X)), X])
    theta, losses = np.zeros(A.shape[1]), np.empty(num_epochs)
    with np.errstate(all="ignore"):
        for epoch in range(num_epochs):
            z = A @ theta
            losses[epoch] = np.mean(y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z))
            theta = theta - lr * (A.T @ (1 / (1 + np.exp(-z)) - y)) / len(y)
    advice = f"with lr={lr}: lower lr or rescale the data"
    if not (np.isfinite(losses).all() and np.isfinite(theta).all()):
        raise ValueError(f"gradient descent overflowed {advice}")
    if losses[-1] > losses[0] * (1 + 1e-12):
        message = f"the loss rose from {losses[0]:.3g} to {losses[-1]:.3g} {advice}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return theta, losses
