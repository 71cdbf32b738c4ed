"""The handout's mathematics in matrix form: the source of expected values and stand-ins.

This module is never loaded beside student code. Parameters carry the handout's names,
because a student may call a stand-in by keyword.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def design(x1: Array, x2: Array) -> Array:
    return np.array([np.ones(len(x1)), x1, x2, x1 * x2]).T


def score(x1_N: Array, x2_N: Array, w_D: Array) -> Array:
    return design(x1_N, x2_N) @ w_D


def mse(y_N: Array, yhat_N: Array) -> float:
    return float(np.mean((yhat_N - y_N) ** 2))


def mse_gradient(x1_N: Array, x2_N: Array, y_N: Array, w_D: Array) -> Array:
    X = design(x1_N, x2_N)
    return 2 * (X @ w_D - y_N) @ X / len(X)


def sigmoid(z_N: Array) -> Array:
    return np.exp(-np.logaddexp(0, -z_N))


def proba(x1_N: Array, x2_N: Array, w_D: Array) -> Array:
    return sigmoid(score(x1_N, x2_N, w_D))


def bce(y_N: Array, p_N: Array) -> float:
    log_p, log_q = np.log(np.maximum([p_N, 1 - p_N], 1e-15))
    return -float(np.mean(y_N * log_p + (1 - y_N) * log_q))


def bce_gradient(x1_N: Array, x2_N: Array, y_N: Array, w_D: Array) -> Array:
    X = design(x1_N, x2_N)
    return (sigmoid(X @ w_D) - y_N) @ X / len(X)


BY_NAME: dict[str, Callable[..., Any]] = {
    "predict_interaction_linear_regression": score,
    "compute_mse_loss": mse,
    "compute_mse_gradient": mse_gradient,
    "sigmoid": sigmoid,
    "predict_proba_logistic_regression": proba,
    "compute_bce_loss": bce,
    "compute_bce_gradient": bce_gradient,
}


def descend(
    fit: str, x1: Array, x2: Array, y: Array, lr: float, epochs: int
) -> tuple[Array, Array]:
    """Return the weights and the losses after 0, 1, ..., `epochs` steps of the named fit."""
    linear = fit == "fit_linear_regression_gd"
    gradient = mse_gradient if linear else bce_gradient
    path: list[Array] = [np.zeros(4)]
    for _ in range(epochs):
        path.append(path[-1] - lr * gradient(x1, x2, y, path[-1]))
    losses = [mse(y, score(x1, x2, w)) if linear else bce(y, proba(x1, x2, w)) for w in path]
    return np.array(path), np.array(losses)


def stand_in(name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Answer a call from student code, whose arguments may be anything."""

    def numbers(value: Any) -> Array:
        array = np.asarray(value, float)
        if array.ndim != 1 and name != "sigmoid":  # a column would broadcast to a huge square
            raise ValueError(f"{name} takes 1-D arrays, got shape {array.shape}")
        return array

    return BY_NAME[name](*map(numbers, args), **{k: numbers(v) for k, v in kwargs.items()})
