"""Exercise 2(d): the Bayes rule for two Gaussian classes, each with its own covariance."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array


def bayes_scores(X_new: ArrayLike, X: ArrayLike, y: ArrayLike) -> Array:
    """Return the log-odds of class 1 for each row of X_new: the rule picks 1 where they exceed 0.

    A class's mean, unbiased covariance and prior come from its rows of X. Labels are 0 or 1.
    """
    X_new, X = _checks.points(X_new, "X_new", X, "X")
    X, y = _checks.samples(X, y)
    if not np.isin(y, (0, 1)).all():
        raise ValueError("y must hold only the labels 0 and 1")
    joint0, joint1 = (_log_joint(X_new, X[y == label], label) for label in (0, 1))
    return joint1 - joint0


def _log_joint(X_new: Array, members: Array, label: int) -> Array:
    """Return log(prior * density), less the terms that both classes share."""
    n, d = members.shape
    if n <= d:
        raise ValueError(f"the Bayes rule needs at least {d + 1} points in class {label}, got {n}")

    # In units of each column's size, the rounding in every coordinate is the same, so that
    # one threshold tells a narrow class from a flat one.
    mean, unit = members.mean(axis=0), abs(members).max(axis=0).clip(1e-300)
    _, spreads, axes = np.linalg.svd((members - mean) / unit / np.sqrt(n - 1), full_matrices=False)
    if spreads[-1] < 1e-13:
        raise ValueError(
            f"the covariance of class {label} is singular (as when its points lie on one line), "
            "so the Bayes rule has no density for it"
        )
    whitened = (X_new - mean) / unit @ axes.T / spreads
    return np.log(n) - np.log(spreads).sum() - np.log(unit).sum() - (whitened**2).sum(axis=1) / 2
