"""Gradient descent as the handout writes it, and what its two faster forms share."""

import warnings
from collections.abc import Callable

import numpy as np

from .. import _checks
from .._checks import Array
from .objectives import Objective

Poll = Callable[[], None]  # a descent calls it as it goes, and it may raise to end the descent


def gradient_descent(
    objective: Objective, X: Array, y: Array, lr: float, num_epochs: int
) -> tuple[Array, Array]:
    """Start from zero and step against the gradient. Returns theta, and the loss in each epoch."""
    theta, losses = np.zeros(X.shape[1] + 1), np.full(num_epochs, np.inf)
    for epoch in range(num_epochs):
        losses[epoch], gradient = objective(X, y, theta)
        if not np.isfinite(losses[epoch]):  # the rate is too large
            break
        theta = theta - lr * gradient
    return theta, losses


def row_blocks(shape: tuple[int, ...], cells: int = 90_000, at_least: int = 64) -> list[slice]:
    """Cut a matrix's rows into near-equal blocks, by default of 0.7 MB, to fit a core's cache."""
    n, most = shape[0], max(at_least, cells // (shape[1] + 1))
    size = -(-n // -(-n // most))
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def checked_descent(
    descend: Callable[..., tuple[Array, Array]], X: Array, y: Array, lr: float, num_epochs: int
) -> tuple[Array, Array]:
    """Check the arguments and run `descend`. Refuse an overflow, and warn if the loss rises."""
    lr = _checks.number(lr, "lr", least=0)
    epochs = _checks.number(num_epochs, "num_epochs", least=1)
    theta, losses = descend(X, y, lr, int(epochs), lambda: None)
    advice = f"with lr={lr}: lower lr or rescale the data"
    if not (np.isfinite(losses).all() and np.isfinite(theta).all()):
        raise ValueError(f"gradient descent overflowed {advice}")
    if losses[-1] > losses[0] * (1 + 1e-10):
        message = f"the loss rose from {losses[0]:.3g} to {losses[-1]:.3g} {advice}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return theta, losses
