"""Exercise 1: gradient descent on separable classes, where the loss has no minimum."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, array
from ..regression_models import logistic_gd


def mirrored_classes(centre: ArrayLike = (0, 0)) -> tuple[Array, Array]:
    """Return (X, y): two separable classes, each the other's reflection through centre."""
    half = np.array([[0.2, 0.8], [0.9, 0.1], [0.6, 1.1], [1.3, 0.7], [1.5, -0.2]])
    return np.vstack([-half, half]) + array(centre, "centre", 1), np.repeat([0.0, 1.0], len(half))


def descent_path(X: ArrayLike, y: ArrayLike, epochs: Iterable[int], lr: float = 0.5) -> Array:
    """Return a row for each count of epochs: the unpenalised theta then, the intercept last."""
    return np.array([np.roll(logistic_gd(X, y, lr, count)[0], -1) for count in epochs])
